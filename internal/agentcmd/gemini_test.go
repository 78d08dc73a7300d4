package agentcmd

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGeminiHome(t *testing.T) {
	own := t.TempDir()
	t.Setenv(geminiHomeVariable, own)
	for _, name := range []string{"settings.json", "extensions/mine/gemini-extension.json", "tmp/chat"} {
		path := filepath.Join(own, ".gemini", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte("theirs"), 0o600))
	}
	job := newJob(t)
	launch(t, "gemini", job)
	job.Standing, job.Resume = "Nobody is watching.", "earlier"
	again := launch(t, "gemini", job)
	assert.Equal(t, "earlier", valueOf(t, again.Argv, "--resume"))

	home := filepath.Join(strings.TrimPrefix(again.Env[0], geminiHomeVariable+"="), ".gemini")
	text := func(name string) string { return string(read(t, filepath.Join(home, name))) }
	assert.Equal(t, "theirs", text("settings.json"))
	assert.Equal(t, "theirs", text("extensions/mine/gemini-extension.json"))
	assert.Equal(t, job.Standing, text("extensions/lodestar-worker/GEMINI.md"))
	assert.Contains(t, text("extensions/lodestar-worker/gemini-extension.json"), `"LODESTAR_LEASE":"a=b"`)
	assert.NoFileExists(t, filepath.Join(home, "tmp", "chat"))
	assert.NoDirExists(t, filepath.Join(own, ".gemini", "extensions", "lodestar-worker"))

	require.NoError(t, os.RemoveAll(job.Scratch))
	assert.FileExists(t, filepath.Join(own, ".gemini", "extensions", "mine", "gemini-extension.json"))
}

func TestGeminiExitStatusGivesTheKind(t *testing.T) {
	const failure = "[API Error: No.]"
	for exit, want := range map[int]Ending{
		144: {}, 145: {Unusable: true}, 173: {Limited: true}, 247: {Outage: true}, 41: {Unusable: true}, 1: {},
	} {
		reader := gemini{}.NewReader()
		follow(reader, `{"type":"result","status":"error","error":{"type":"Error","message":"`+failure+`"}}`)
		want.Failure = failure
		assert.Equal(t, want, reader.End(exit, ""), exit)
	}
	assert.Zero(t, gemini{}.NewReader().End(145, ""), "without an error of the provider's, it is no HTTP status")
}
