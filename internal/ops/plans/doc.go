// Package plans holds the operations on plans, from reading their files to merging them.
package plans
