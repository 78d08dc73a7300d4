package judge

import "io/fs"

// SuggestSetup returns the command that a new worktree needs before the suggested checks can run in it, or "" if the
// toolchain fetches dependencies by itself. No command changes a lock file.
func SuggestSetup(checkout fs.FS) string {
	for _, known := range []struct{ lockFile, command string }{
		{"pnpm-lock.yaml", "pnpm install --frozen-lockfile"},
		{"yarn.lock", "yarn install --frozen-lockfile"},
		{"package-lock.json", "npm ci"},
	} {
		if _, err := fs.Stat(checkout, known.lockFile); err == nil {
			return known.command
		}
	}
	return ""
}
