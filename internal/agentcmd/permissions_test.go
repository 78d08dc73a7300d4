package agentcmd

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPermissionsFollowTheProject(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("GOCACHE", cache)
	t.Setenv("CARGO_HOME", cache)
	got := Project{
		Files:  []string{"go.mod", "web/package.json", "api/Api.csproj"},
		Checks: []string{"cargo test && git push"},
		Allow:  []string{"docker compose", "git stash pop"},
	}.Permissions()
	assert.Subset(t, got.Commands, []string{"go", "gofmt", "npm", "dotnet", "rustfmt", "docker compose"})
	assert.Subset(t, got.For(claude{}).Allowed(nil), []string{"ls", "tail"})
	for _, command := range []string{"make", "pnpm", "python", "git", "sh", "env", "git push", "git stash pop"} {
		assert.NotContains(t, got.Allowed(nil), command)
	}
	assert.Subset(t, got.Denied, []string{"git push", "git stash", "git merge", "lodestar trust", "lodestar check"})
	assert.Subset(t, got.Writable, []string{cache, filepath.Join(cache, "registry")})
	assert.Empty(t, Project{}.Permissions().Writable)
	for _, command := range got.Allowed(nil) {
		assert.False(t, isDenied(command), command)
	}
	got.Strict = true
	assert.NotContains(t, got.Allowed([]string{"go test ./..."}), "go")
	assert.Contains(t, got.Allowed([]string{"go test ./..."}), "go test ./...")
}

func TestProgramsOfChecks(t *testing.T) {
	for check, want := range map[string][]string{
		`CI=1 vitest run 2>&1 | tail -5`:      {"vitest", "tail"},
		`test -z "$(gofmt -l .)"`:             {"test", "gofmt"},
		`env A=b timeout 5m ./check.sh`:       {"./check.sh"},
		`bash ci/all.sh; git diff --quiet`:    {"bash ci/all.sh", "git diff"},
		`cat list | /bin/sh`:                  {"cat"},
		`sh -c 'x'; git -C a status; env; $A`: nil,
		`env -u A b; sudo c; lodestar check`:  nil,
		`a* b; "c d"; e,f`:                    nil,
		`if`:                                  nil,
	} {
		assert.Equal(t, want, programsOf(check), check)
	}
}
