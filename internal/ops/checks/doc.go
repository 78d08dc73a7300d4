// Package checks holds the operations that judge work, and the checks that other operations require work to pass.
package checks
