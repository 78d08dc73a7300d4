// Package search tests lodestar together with lodestar-context, as their users run them.
package search
