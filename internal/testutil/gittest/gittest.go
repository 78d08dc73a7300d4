// Package gittest makes real git repositories for tests.
package gittest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/gitcmd"
)

// Env returns the variables that shut out the machine's git configuration and fix the author.
func Env() map[string]string {
	return map[string]string{
		"GIT_CONFIG_GLOBAL":   os.DevNull,
		"GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME":     "Test",
		"GIT_AUTHOR_EMAIL":    "test@example.com",
		"GIT_COMMITTER_NAME":  "Test",
		"GIT_COMMITTER_EMAIL": "test@example.com",
	}
}

// Isolate applies Env to this process, and gives it a cache directory apart from the user's. Call it from TestMain.
func Isolate() {
	isolateCache()
	for name, value := range Env() {
		_ = os.Setenv(name, value) // fails only on a malformed name
	}
}

// Repo makes a repository on branch main with one commit, inside a directory of its own.
func Repo(t testing.TB, initArgs ...string) string {
	t.Helper()
	parent, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	dir := filepath.Join(parent, "repo")
	Git(t, parent, append(append([]string{"init", "-q", "-b", "main"}, initArgs...), dir)...)
	Commit(t, dir, "README", "hello\n")
	return dir
}

// Git runs git in dir, and returns its output without the final newline.
func Git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	out, err := gitcmd.In(dir).Line(t.Context(), args...)
	require.NoError(t, err)
	return out
}

// Write writes a file below dir.
func Write(t testing.TB, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
}

// Commit writes and commits one file, and returns the commit's id.
func Commit(t testing.TB, dir, name, content string) string {
	t.Helper()
	Write(t, dir, name, content)
	Git(t, dir, "add", "--", name)
	Git(t, dir, "commit", "-q", "-m", "Write "+name, "--", name)
	return Git(t, dir, "rev-parse", "HEAD")
}

// Corpus returns the directory of real plan files beside the checkout, or skips the test.
func Corpus(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	require.NoError(t, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		corpus := filepath.Join(dir, "shared", "corpus")
		if _, err := os.Stat(filepath.Join(corpus, "expected.json")); err == nil {
			return corpus
		}
	}
	t.Skip("no shared/corpus beside the checkout: it holds other people's files, which are not part of this project")
	return ""
}

// SkipIfShort leaves a test that takes seconds out of go test -short.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it takes seconds, so -short leaves it out")
	}
}
