// Package history finds what was said and done earlier: words in the state, and the task behind a line of code.
package history
