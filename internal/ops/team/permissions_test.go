package team_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/gitcmd"
	"lodestar/internal/ops"
	"lodestar/internal/ops/admin"
	"lodestar/internal/ops/team"
	"lodestar/internal/testutil/opstest"
)

func TestWorkersGetWhatTheRepositoryAndTrustedSettingsShow(t *testing.T) {
	t.Parallel()
	person := opstest.New(t)
	dir := person.Dir
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Makefile"), nil, 0o644))
	require.NoError(t, gitcmd.In(dir).Run(t.Context(), "add", "Makefile"))
	person.AddPlan("p", twoSteps+"\nRun `cargo test`.\n")
	allow := func(value string) admin.ConfigSetRequest {
		return admin.ConfigSetRequest{Key: "worker.allow", Value: value}
	}
	opstest.Refused(person, ops.InvalidInput, &admin.ConfigSet, allow(`["docker *"]`))
	opstest.Do(person, &admin.ConfigSet, allow("[docker compose]"))

	formed := opstest.Do(person, team.TeamForm, team.FormRequest{Plan: "p"})
	formed.Unlock()
	assert.Subset(t, formed.Allowed(), []string{"make", "docker compose", "ls", "git diff"})
	assert.NotContains(t, formed.Allowed(), "cargo")

	// Another clone has not approved the setting, which a strict run does not use.
	require.NoError(t, os.RemoveAll(filepath.Join(dir, ".git", "lodestar", "trust")))
	opstest.Refused(person, ops.Untrusted, team.TeamForm, team.FormRequest{Plan: "p"})
	strict := opstest.Do(person, team.TeamForm, team.FormRequest{Plan: "p", Strict: true})
	strict.Unlock()
	assert.NotContains(t, strict.Allowed(), "make")
	assert.NotContains(t, strict.Allowed(), "docker compose")
}
