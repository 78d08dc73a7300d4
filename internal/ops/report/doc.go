// Package report holds the operations that show the state: status, what waits for a person, observing and export.
package report
