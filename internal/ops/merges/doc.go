// Package merges takes a complete plan to its target: by a squash here, a push or a pull request.
package merges
