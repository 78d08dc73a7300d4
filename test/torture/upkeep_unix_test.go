//go:build unix

package torture

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func TestPackingStartsOnceAndHoldsNoneOfTheCallersPipes(t *testing.T) {
	if os.Getenv("LODESTAR_BACKEND") == "git" {
		t.Skip("it holds git up, which the writers must therefore not need")
	}
	t.Parallel()
	dir, bin := apptest.Repo(t), t.TempDir()
	// The user's own loose objects, of the kind that git samples, make packing due and stay loose.
	var names strings.Builder
	for i := range 4000 {
		gittest.Write(t, bin, fmt.Sprint("blobs/", i), fmt.Sprint(i))
		fmt.Fprintln(&names, filepath.Join(bin, "blobs", fmt.Sprint(i)))
	}
	hash := exec.Command("git", "-C", dir, "hash-object", "--stdin-paths")
	hash.Stdin = strings.NewReader(names.String())
	ids, err := hash.Output()
	require.NoError(t, err)
	for i, id := range strings.Fields(string(ids)) {
		if strings.HasPrefix(id, "17") {
			gittest.Git(t, dir, "hash-object", "-w", filepath.Join(bin, "blobs", fmt.Sprint(i)))
		}
	}

	// This git notes who ran it and at what priority, and waits until the test lets it go.
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	script := fmt.Sprintf("#!/bin/sh\necho $PPID:$(ps -o nice= -p $$ 2>/dev/null || nice) | tr -d ' ' >>%[1]q/log\nwhile [ -e %[1]q/hold ]; do sleep 0.1; done\nexec %[2]q \"$@\"\n", bin, git)
	gittest.Write(t, bin, "hold", "")
	gittest.Write(t, bin, "git.txt", script)
	// A file that this process wrote could still be open in a child being started, and so not be executable.
	require.NoError(t, exec.Command("install", filepath.Join(bin, "git.txt"), filepath.Join(bin, "git")).Run())
	write := func() {
		extra, end, err := os.Pipe()
		if !assert.NoError(t, err) {
			return
		}
		cmd := apptest.Command(dir, "task", "create", "--title", "Task")
		cmd.Env = append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"))
		cmd.ExtraFiles, cmd.WaitDelay = []*os.File{end}, time.Minute
		_, err = cmd.CombinedOutput()
		assert.NoError(t, err)
		assert.NoError(t, end.Close())
		assert.NoError(t, extra.SetReadDeadline(time.Now().Add(time.Minute)))
		_, err = io.ReadAll(extra)
		assert.NoError(t, err)
		assert.NoError(t, extra.Close())
	}
	var running sync.WaitGroup
	for range 32 {
		running.Go(write)
	}
	running.Wait()
	packers := func() []string {
		log, _ := os.ReadFile(filepath.Join(bin, "log"))
		return slices.Compact(strings.Fields(string(log)))
	}
	require.Eventually(t, func() bool { return len(packers()) > 0 }, time.Minute, 10*time.Millisecond)
	require.NoError(t, os.Remove(filepath.Join(bin, "hold")))
	requireSound(t, dir)
	require.Len(t, packers(), 1)
	require.Regexp(t, `:1\d$`, packers()[0])

	write()
	require.NoFileExists(t, filepath.Join(dir, ".git", "lodestar", "upkeep"), "the user's objects started it again")
}
