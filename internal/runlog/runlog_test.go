package runlog_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/runlog"
)

func TestALogKeepsItsEndOverSeveralWorkers(t *testing.T) {
	dir := t.TempDir()
	var all, kept strings.Builder
	for worker := range 5 {
		log, err := runlog.Open(dir)
		require.NoError(t, err)
		for i := range 700 {
			line := fmt.Sprintf("%d %4000d\n", worker, i)
			all.WriteString(line)
			_, err := log.Write([]byte(line))
			require.NoError(t, err)
		}
		require.NoError(t, log.Close())
	}
	for _, name := range []string{"output.log.1", "output.log"} {
		part, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.LessOrEqual(t, len(part), runlog.LongestPart)
		kept.Write(part)
	}
	assert.Greater(t, kept.Len(), runlog.LongestPart)
	assert.True(t, strings.HasSuffix(all.String(), kept.String()))
}

func TestTheLeastNeededAndOldestGoFirst(t *testing.T) {
	root := t.TempDir()
	oldestFirst := []string{"busy", "held", "open", "old", "new"}
	needs := map[string]runlog.Need{"busy": runlog.InUse, "held": runlog.Awaited, "open": runlog.Pending}
	for i, id := range oldestFirst {
		for _, name := range []string{"output.log", "session"} {
			path := filepath.Join(root, "p", id, name)
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
			require.NoError(t, os.WriteFile(path, []byte("x"), 0o600))
			require.NoError(t, os.Chtimes(path, time.Time{}, time.Unix(int64(1000*(i+1)), 0)))
		}
	}
	leftBy := func(limit int64, name string) (ids []string) {
		require.NoError(t, runlog.Trim(root, limit, func(tasks []*runlog.Task) error {
			for _, task := range tasks {
				task.Need = needs[task.ID]
			}
			return nil
		}))
		for _, id := range oldestFirst {
			if _, err := os.Stat(filepath.Join(root, "p", id, name)); err == nil {
				ids = append(ids, id)
			}
		}
		return ids
	}
	assert.Equal(t, oldestFirst, leftBy(10, "output.log"))
	assert.Equal(t, []string{"busy", "held", "open", "new"}, leftBy(8, "output.log"))
	assert.Equal(t, []string{"busy", "held"}, leftBy(5, "output.log"))
	assert.Equal(t, []string{"busy"}, leftBy(0, "output.log"))
	assert.Equal(t, []string{"busy", "held", "open"}, leftBy(0, "session"))
}
