// Package release tests the ways of installing Lodestar.
package release
