package compat

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops"
	"lodestar/internal/ops/admin"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// TestReleasedStatesOpen takes each state that testdata/compat/write-state.sh once wrote. They are never written again.
func TestReleasedStatesOpen(t *testing.T) {
	t.Parallel()
	states, err := filepath.Glob(filepath.Join(dataDir, "state-*"))
	require.NoError(t, err)
	require.NotEmpty(t, states)
	for _, state := range states {
		t.Run(filepath.Base(state), func(t *testing.T) {
			t.Parallel()
			repo := unbundle(t, state)
			refs := gittest.Git(t, repo, "for-each-ref")
			holdReads(t, repo, state)
			assert.Equal(t, refs, gittest.Git(t, repo, "for-each-ref"), "reading must not write")
			holdWrites(t, repo)
		})
	}
}

func unbundle(t *testing.T, state string) string {
	t.Helper()
	bundle, err := filepath.Abs(filepath.Join(state, "state.bundle"))
	require.NoError(t, err)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	repo := filepath.Join(dir, "repo")
	gittest.Git(t, dir, "init", "-q", "-b", "main", "--object-format=sha1", repo)
	gittest.Git(t, repo, "fetch", "-q", "--update-head-ok", bundle, "refs/*:refs/*")
	gittest.Git(t, repo, "reset", "-q", "--hard")
	return repo
}

// holdReads repeats the commands in reads.txt. Each must still give all the data that it gave to the state's writer.
func holdReads(t *testing.T, repo, state string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(state, "reads.txt"))
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(text), "DIR/", filepath.ToSlash(filepath.Dir(repo))+"/")), "\n")
	for read := range slices.Chunk(lines, 2) {
		var then ops.Reply[any]
		require.NoError(t, json.Unmarshal([]byte(read[1]), &then))
		now := apptest.Run[any](t, repo, strings.Fields(read[0])...)
		assert.Empty(t, lost(read[0]+": ", *then.Data, now))
	}
}

// holdWrites takes up the work where the state left it.
func holdWrites(t *testing.T, repo string) {
	t.Helper()
	for _, command := range apptest.Run[admin.TrustResult](t, repo, "trust").Commands {
		apptest.Do(t, repo, "trust", "--hash", command.Hash)
	}
	apptest.Do(t, repo, "task", "tick", "auth/step-2", "--all", "--agent", "ada")
	apptest.Do(t, repo, "task", "verify", "backlog/dust", "--agent", "bob")
	apptest.Do(t, repo, "task", "claim", "backlog/sweep", "--agent", "bob")
	apptest.Do(t, repo, "msg", "send", "--to", "agent:ada", "--text", "New", "--agent", "bob")
	apptest.Do(t, repo, "flow", "submit", "auth/step-3", "--body", "Fine", "--verdict", "approve", "--agent", "bob")
	apptest.Do(t, repo, "config", "set", "lease.ttl", "1h")
	apptest.Do(t, repo, "merge", "halfway", "--continue")
	assert.FileExists(t, filepath.Join(repo, "halfway.txt"))
	// A bundle has no worktrees, and the doctor misses them.
	for _, finding := range apptest.Run[admin.DoctorResult](t, repo, "doctor").Findings {
		assert.NotEqual(t, admin.SeverityError, finding.Severity, finding.Message)
	}
	gittest.Git(t, repo, "fsck", "--strict")
}

// lost lists what is in the JSON value then and not in now. Objects may gain fields.
func lost(path string, then, now any) (losses []string) {
	switch then := then.(type) {
	case map[string]any:
		now, _ := now.(map[string]any)
		for key, value := range then {
			if !varies(path + "." + key) {
				losses = append(losses, lost(path+"."+key, value, now[key])...)
			}
		}
		return losses
	case []any:
		if now, ok := now.([]any); ok && len(now) == len(then) {
			for i := range then {
				losses = append(losses, lost(fmt.Sprintf("%s[%d]", path, i), then[i], now[i])...)
			}
			return losses
		}
	default:
		if then == now {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s was %v and is %v", path, then, now)}
}

// varies reports whether a field comes from the clock or from the program's defaults, and not from the state.
func varies(path string) bool {
	// The plan auth has leases that are still running.
	timeWorked := strings.HasPrefix(path, "plan show auth: ") && strings.HasSuffix(path, ".seconds")
	return timeWorked || path == "config get: .yaml" || path == "export snapshot: .created_at"
}

func TestLostSeesEveryLoss(t *testing.T) {
	losses := func(now string) []string {
		var a, b any
		require.NoError(t, json.Unmarshal([]byte(`{"a":[1,{"b":"x"}]}`), &a))
		require.NoError(t, json.Unmarshal([]byte(now), &b))
		return lost("", a, b)
	}
	assert.Empty(t, losses(`{"a":[1,{"b":"x","c":2}],"d":null}`))
	for _, now := range []string{`{}`, `{"a":[1]}`, `{"a":[1,{"b":"y"}]}`, `{"a":[1,"x"]}`, `{"a":[1,{"b":"x"},3]}`} {
		assert.Len(t, losses(now), 1, now)
	}
}
