// Package style tests the rules for source code that the linter has no check for.
package style
