package worker_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func TestUnderRunOnlyWhatReachesAModelGetsItsKey(t *testing.T) {
	t.Parallel()
	dir := planned(t, oneStep)
	outside := filepath.ToSlash(filepath.Dir(dir))
	// Each program notes which of a key, two keys that are passed on, and the project's own secret it has.
	note := func(who string) string {
		const has = `${GEMINI_API_KEY:+ key}${CODEX_API_KEY:+ passed}${XAI_API_KEY:+ twice}${SHOP_API_KEY:+ own}`
		return `echo "` + who + `:` + has + `" >>'` + outside + `/seen'`
	}
	settings, _ := json.Marshal(object{
		"worktree": object{"setup": note("setup")},
		"judge":    object{"agent": note("opinion") + "; echo PASS"},
		"checks": []object{
			{"name": "notes", "run": note("check${LODESTAR_ATTEMPT:+ in worker}") + "; echo file $(cat '" + outside + "/key')"},
			{"name": "asks", "opinion": "Is it good?"},
		},
	})
	gittest.Write(t, dir, "../key", key)
	gittest.Write(t, dir, "../settings.yaml", string(settings))
	apptest.Do(t, dir, "config", "import", "../settings.yaml")
	gittest.Git(t, dir, "config", "--add", "lodestar.passEnv", "CODEX_API_KEY")
	gittest.Git(t, dir, "config", "--add", "lodestar.passEnv", "XAI_API_KEY")
	gittest.Write(t, dir, ".git/hooks/pre-commit", "#!/bin/sh\n"+note("hook")+"\n")
	require.NoError(t, os.Chmod(filepath.Join(dir, ".git/hooks/pre-commit"), 0o755))
	// The input stays open until the call is answered.
	gittest.Write(t, dir, "../worker.sh", note("worker")+`
answers='`+outside+`/answers'
echo 1 >new
{
	echo '{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}'
	echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"check","arguments":{"task":"p/step-1"}}}'
	until grep -qs '"id":1' "$answers"; do sleep 0.1; done
} | lodestar mcp serve >"$answers"
echo 2 >new
`)

	cmd := exec.Command("lodestar", "run", "p", "--attempts", "1", "--timeout", "2m", "--", "sh", outside+"/worker.sh")
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GEMINI_API_KEY="+key, "CODEX_API_KEY=a", "XAI_API_KEY=b", "SHOP_API_KEY=c")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)

	seen := strings.Split(strings.TrimSpace(content(t, outside, "seen")), "\n")
	slices.Sort(seen)
	assert.Equal(t, []string{
		"check in worker: passed twice own", "check: passed twice own", "hook: passed twice own",
		"opinion: key passed twice own", "setup: passed twice own", "worker: key passed twice own",
	}, slices.Compact(seen))
	synced := gittest.Git(t, dir, "log", "-p", "--all")
	assert.NotContains(t, synced, key)
	assert.Contains(t, synced, "file [key withheld]")
}

func TestAKeyUnderAChosenNameIsKeptFromChecks(t *testing.T) {
	t.Parallel()
	for file, args := range map[string][]string{
		"key_env: MINE\n": nil,
		"retries: 1\n":    {"--host-arg", "--key-env=MINE"},
		"retries: 2\n":    {"--host-arg", "builtin=--key-env", "--host-arg", "builtin=MINE"},
	} {
		dir := planned(t, oneStep)
		gittest.Write(t, dir, ".git/lodestar/worker.yaml", "provider: openai\n"+file)
		gittest.Write(t, dir, "../settings.yaml", `checks: [{name: keyless, run: 'test -z "$MINE"'}]`)
		apptest.Do(t, dir, "config", "import", "../settings.yaml")
		s := serve(t, openAI, write("new"), turn{text: "Done."})
		cmd := exec.Command("lodestar", append([]string{"run", "p", "--host", "builtin", "--attempts", "1"}, args...)...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "OPENAI_BASE_URL="+s.URL+"/v1", "MINE="+key)
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
}
