// Package checks holds the operations that judge work, and the gates that other operations pass work through.
package checks
