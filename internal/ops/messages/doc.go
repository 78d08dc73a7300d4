// Package messages holds the operations on handoffs, messages and the log.
package messages
