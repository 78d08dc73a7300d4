// Package review shows a person the changes of tasks and plans, and what waits for a decision on them.
package review
