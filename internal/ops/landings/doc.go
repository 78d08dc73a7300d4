// Package landings takes the work that a holder hands in, and commits, checks, verifies and lands it. The merge of a
// backlog task is a landing too.
package landings
