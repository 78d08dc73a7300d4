// Package admin holds the operations that set up, check, repair and sync a repository.
package admin
