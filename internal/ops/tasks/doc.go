// Package tasks holds the operations on tasks, from creating and claiming them to landing them.
package tasks
