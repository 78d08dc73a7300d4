// Package plans holds the operations on plans, from reading their files until they are ready to be merged.
package plans
