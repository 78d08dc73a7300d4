// Package searchtest tests lodestar together with lodestar-context, as their users run them.
package searchtest
