// Package flows holds the operations that take a task or a plan through the stages of a flow.
package flows
