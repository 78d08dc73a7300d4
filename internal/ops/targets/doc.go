// Package targets follows and moves the branch that work is merged into, in this clone and on its remote.
package targets
