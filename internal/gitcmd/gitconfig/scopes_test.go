package gitconfig

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
)

func TestLookupReadsEveryScopeAsGitDoes(t *testing.T) {
	gittest.Isolate()
	dir, home := gittest.Repo(t), t.TempDir()
	gitDir := filepath.Join(dir, ".git")
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_SYSTEM", filepath.Join(home, "system"))
	for _, name := range []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "XDG_CONFIG_HOME"} {
		t.Setenv(name, "")
		require.NoError(t, os.Unsetenv(name))
	}
	searchPath := os.Getenv("PATH")
	expect := func(want string, needsGit bool) {
		t.Helper()
		require.Equal(t, want, gittest.Git(t, dir, "config", "a.someKey"))
		if !needsGit {
			t.Setenv("PATH", "")
			defer t.Setenv("PATH", searchPath)
		}
		own, err := Own(gitDir, gitDir)
		require.NoError(t, err)
		got, _, err := Lookup(gitDir, own, "a.someKey")
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	set := func(file, value string) { gittest.Write(t, home, file, "[a]\nsomekey = "+value+"\n") }

	set("system", "system")
	expect("system", false)
	set(".config/git/config", "xdg")
	expect("xdg", false)
	set("included", "included")
	gittest.Write(t, home, "conditional", "[user]\nname = Other\n")
	gittest.Write(t, home, ".gitconfig",
		"[include]\npath = ~/included\n[includeIf \"onbranch:work\"]\npath = conditional\n")
	expect("included", false)
	set("conditional", "conditional")
	expect("included", true)
	gittest.Git(t, dir, "checkout", "-q", "-b", "work")
	expect("conditional", true)
	gittest.Git(t, dir, "config", "a.someKey", "local")
	expect("local", false)
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "A.SomeKey")
	t.Setenv("GIT_CONFIG_VALUE_0", "environment")
	expect("environment", false)
	t.Setenv("GIT_CONFIG_PARAMETERS", "'a.someKey'='command'")
	expect("command", true)
}
