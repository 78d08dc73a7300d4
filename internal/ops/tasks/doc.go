// Package tasks holds the operations on tasks, from creating and claiming them until their work is handed in.
package tasks
