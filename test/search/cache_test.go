package search

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/ops/agents"
	"lodestar/internal/search"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func TestTheCacheIsDisposable(t *testing.T) {
	t.Parallel()
	dir := project(t, shop())
	want, db := contextOf(t, dir), filepath.Join(cacheOf(dir), "index.db")
	sound, err := os.ReadFile(db)
	require.NoError(t, err)
	const userVersion, page = 63, 4096 // in SQLite's file format
	later := bytes.Clone(sound)
	later[userVersion]++
	for name, content := range map[string][]byte{
		"text": []byte("not a database"), "empty": {}, "cut": sound[:len(sound)/2], "another version": later,
		"overwritten": append(sound[:page:page], bytes.Repeat([]byte{0xa5}, len(sound)-page)...),
	} {
		require.NoError(t, os.WriteFile(db, content, 0o644))
		assert.Equal(t, want, contextOf(t, dir), name)
		assert.Zero(t, contextOf(t, dir).Indexed, "%s: the mended index is kept", name)
	}
}

// Permissions do not bind root, so the writes are blocked by what stands in their way.
func TestACacheThatCannotBeWrittenStillAnswers(t *testing.T) {
	t.Parallel()
	dir := project(t, shop())
	contextOf(t, dir)
	lock := filepath.Join(cacheOf(dir), "lock")
	require.NoError(t, os.Remove(lock))
	require.NoError(t, os.Symlink("no/such/directory", lock))
	gittest.Write(t, dir, "invoice.md", "# Invoices\n")
	for range 2 {
		res := contextOf(t, dir)
		assert.Contains(t, paths(res), "invoice.md")
		assert.Equal(t, 1, res.Indexed, "what the index has is used, and what it lacks is not kept")
	}
	out, err := companion(dir, "index")
	require.Error(t, err)
	assert.Contains(t, out, "cannot be written")

	require.NoError(t, os.RemoveAll(cacheOf(dir)))
	require.NoError(t, os.WriteFile(cacheOf(dir), nil, 0o644))
	assert.Contains(t, paths(contextOf(t, dir)), "invoice.md")
}

func filler(n int, word string) map[string]string {
	files := map[string]string{}
	for i := range n {
		files[fmt.Sprintf("filler/%d.txt", i)] = fmt.Sprintf("%s%d\n", word, i)
	}
	return files
}

func TestKilledAndConcurrentWritersShareTheWork(t *testing.T) {
	t.Parallel()
	dir := project(t, shop())
	for name, content := range filler(1300, "word") {
		gittest.Write(t, dir, name, content)
	}
	// With no patience at all there is still an answer, which says what it lacks.
	req := search.Request{Dir: dir, Cache: cacheOf(dir), Query: search.Query{Title: "tax"}, Budget: 100, TimeLimit: 1, Protocol: search.Protocol}
	hurried := exec.Command("lodestar-context", "answer")
	input, err := json.Marshal(req)
	require.NoError(t, err)
	hurried.Stdin = bytes.NewReader(input)
	out, err := hurried.Output()
	require.NoError(t, err)
	assert.Contains(t, string(out), "files are not indexed yet")

	writer := exec.Command("lodestar-context", "-C", dir, "index")
	require.NoError(t, writer.Start())
	require.Eventually(t, func() bool {
		_, journal := os.Stat(filepath.Join(cacheOf(dir), "index.db-journal"))
		db, err := os.Stat(filepath.Join(cacheOf(dir), "index.db"))
		return journal == nil || err == nil && db.Size() > 200<<10
	}, time.Minute, time.Millisecond)
	_ = writer.Process.Kill()
	_ = writer.Wait()

	var indexed atomic.Int64
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			if reply := apptest.Try[agents.TaskContextResult](dir, "task", "context", "T"); assert.True(t, reply.OK, reply.Error) {
				assert.Equal(t, []string{"billing/tax.go"}, paths(*reply.Data))
				indexed.Add(int64(reply.Data.Indexed))
			}
		})
	}
	readers.Wait()
	res := contextOf(t, dir)
	assert.Zero(t, res.Indexed)
	assert.LessOrEqual(t, int(indexed.Load()), res.Files, "no blob is indexed twice")

	// Once most of the index is of no use here, the oldest of it goes.
	require.NoError(t, os.Rename(filepath.Join(dir, "filler"), filepath.Join(dir, "..", "filler")))
	gittest.Write(t, dir, "note.txt", "new\n")
	assert.Equal(t, 1, contextOf(t, dir).Indexed)
	require.NoError(t, os.Rename(filepath.Join(dir, "..", "filler"), filepath.Join(dir, "filler")))
	assert.Greater(t, contextOf(t, dir).Indexed, 500)
}

func TestOldVersionsDoNotSwayTheRanking(t *testing.T) {
	t.Parallel()
	dir := project(t, map[string]string{"a.txt": "sales one\n", "b.txt": "sales two\n", "c.txt": "invoice three\n"})
	want := contextOf(t, dir).Chunks
	require.Equal(t, "c.txt", want[0].Path, "the rarer word wins")
	for name, content := range filler(20, "invoice ") {
		gittest.Write(t, dir, name, strings.Repeat(content, 3))
	}
	contextOf(t, dir)
	gittest.Git(t, dir, "clean", "-qdf")
	assert.Equal(t, want, contextOf(t, dir).Chunks)
}
