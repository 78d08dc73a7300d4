package hosts

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/agentcmd"
)

func TestSetupAllowsARunsWorkerNoFurtherCommand(t *testing.T) {
	for _, permissions := range []agentcmd.Permissions{{Strict: true}, agentcmd.Project{}.Permissions()} {
		launch, err := agentcmd.Named("claude").Launch(agentcmd.Job{Scratch: t.TempDir(), Permissions: permissions})
		require.NoError(t, err)
		require.Contains(t, launch.Argv, "--disallowedTools")
		denials := launch.Argv[slices.Index(launch.Argv, "--disallowedTools"):]
		for _, call := range everydayCalls() {
			isForWorkers := slices.Contains(permissions.Allowed(nil), "lodestar "+call)
			assert.Equal(t, !isForWorkers, slices.Contains(denials, "Bash(lodestar "+call+" *)"), call)
		}
	}
}
