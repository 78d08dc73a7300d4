package windows

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
)

func TestProgramReadsAPlanAndKeepsItsState(t *testing.T) {
	dir := emptyRepo(t)
	gittest.Write(t, dir, "PLAN.md", "# Café\r\n\r\n- [ ] Grind the beans\r\n- [ ] Pour the water\r\n")
	lodestar := func(args ...string) string {
		t.Helper()
		cmd := exec.Command(os.Getenv("LODESTAR_EXE"), args...)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%q: %s", args, output)
		return string(output)
	}

	assert.Contains(t, lodestar("version"), "windows/")
	assert.Contains(t, lodestar("init"), "PLAN.md")
	lodestar("plan", "add", "PLAN.md")
	lodestar("agent", "join", "--name", "ada")
	assert.Contains(t, lodestar("plan", "show", "plan"), "Pour the water")
	assert.Contains(t, lodestar("status", "--json"), "Café")
}
