package torture

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func TestWritesNeverSetOffGitsAutoGC(t *testing.T) {
	// Git's defaults: more than 27 files in objects/17, or more than 50 packs.
	const mostLoose, mostPacks = 27, 50
	t.Parallel()
	dir := apptest.Repo(t, "ada")
	gittest.Git(t, dir, "config", "core.fsync", "none")
	addTasks(t, dir, 1)
	apptest.Do(t, dir, "task", "claim", "t0")
	// The short run writes a little more than the 6,700 objects that git allows.
	writes, peakLoose, peakPacks := 1200+500*(*scale-1), 0, 0
	for range writes {
		apptest.Do(t, dir, "task", "renew", "backlog/t0")
		loose, _ := os.ReadDir(filepath.Join(dir, ".git", "objects", "17"))
		packs, err := filepath.Glob(filepath.Join(dir, ".git", "objects", "pack", "*.pack"))
		require.NoError(t, err)
		peakLoose, peakPacks = max(peakLoose, len(loose)), max(peakPacks, len(packs))
	}
	t.Logf("%d writes: at most %d sampled loose objects and %d packs", writes, peakLoose, peakPacks)
	requireSound(t, dir)
	require.Positive(t, peakPacks)
	require.LessOrEqual(t, peakLoose, mostLoose)
	require.LessOrEqual(t, peakPacks, mostPacks)
}

func TestAddingALargePlanFillsTheCacheForSearch(t *testing.T) {
	t.Parallel()
	dir, files := apptest.Repo(t), t.TempDir()
	var text strings.Builder
	text.WriteString("# Large\n")
	for i := 1; i <= 3000; i++ {
		fmt.Fprintf(&text, "\n### Step %d: Part %[1]d\n", i)
	}
	gittest.Write(t, files, "large.md", text.String())
	apptest.Do(t, dir, "plan", "add", filepath.Join(files, "large.md"))

	local := filepath.Join(dir, ".git", "lodestar")
	upkeepEnded := func() bool {
		_, err := os.Stat(filepath.Join(local, "upkeep"))
		return err != nil
	}
	require.Eventually(t, upkeepEnded, time.Minute, 20*time.Millisecond)
	assert.DirExists(t, filepath.Join(local, "cache"))
}
