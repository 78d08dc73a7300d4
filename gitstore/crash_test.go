package gitstore

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd"
	"lodestar/internal/testutil/gittest"
)

var writePoints = map[string][]string{
	"native": {
		"queued", "ref-stage", "object-write", "object-sync", "object-rename", "object-dir-sync", "ref-link",
		"ref-locked", "ref-rename", "ref-dir-sync",
	},
	"git": {"queued", "object-write", "object-dir-sync", "ref-rename", "ref-dir-sync"},
}

// killAt runs a child that is killed at a failpoint.
func (r repo) killAt(point, action string) {
	r.t.Helper()
	out, err := r.child(action, "LODESTAR_FAILPOINT="+point+"=kill").CombinedOutput()
	require.ErrorAs(r.t, err, new(*exec.ExitError), point)
	require.Empty(r.t, string(out), point)
}

// carryOn checks that a broken write counted only if it got to move the ref, and that the next one needs no repair.
func (r repo) carryOn(point string, count *int) {
	r.t.Helper()
	if point == "ref-dir-sync" {
		*count++
	}
	require.Equal(r.t, strconv.Itoa(*count), r.read("count"), point)
	locks, err := r.ForeignLocks(prefix)
	require.NoError(r.t, err)
	require.Empty(r.t, locks, point)
	r.update(increment(count))
}

func TestFullDiskAtEachPoint(t *testing.T) {
	eachBackendInTurn(t, func(t *testing.T, r repo) {
		var count int
		r.update(increment(&count))
		for _, point := range writePoints[r.Backend()] {
			restore := failpoint.Set(point, func() error { return syscall.ENOSPC })
			_, err := r.Update(t.Context(), ref, increment(new(int)))
			restore()
			require.ErrorIs(t, err, ErrDiskFull, point)
			require.Empty(t, slices.Concat(r.glob("objects/tmp_*"), r.glob(ref+".lock")), point)
			r.carryOn(point, &count)
		}
	})
}

func TestKillAtEachPoint(t *testing.T) {
	eachBackend(t, func(_ *testing.T, r repo) {
		var count int
		r.update(increment(&count))
		for _, point := range writePoints[r.Backend()] {
			r.killAt(point, "count 1")
			r.carryOn(point, &count)
		}
		for _, point := range writePoints[r.Backend()] {
			if strings.HasPrefix(point, "object-") {
				r.killAt(point, "bulk")
				r.carryOn(point, &count)
			}
		}
		r.update(bulk("bulk", 150))
	})
}

func TestDeadWritersLockIsClearedByEitherBackend(t *testing.T) {
	eachBackend(t, func(t *testing.T, r repo) {
		tip := r.update(put("count", "0"))
		open(t, r.dir, "native").killAt("ref-locked", "count 1")
		require.Len(t, r.glob(ref+".lock"), 1)
		require.NoError(t, r.SetRef(t.Context(), ref, tip, ""))
	})
}

func TestKillAtRandom(t *testing.T) {
	t.Parallel()
	r := open(t, filesRepo(t), "native")
	random := rand.New(rand.NewPCG(1, 2))
	for range 15 {
		writer := r.child("count 1000000")
		out, err := writer.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, writer.Start())
		lines := bufio.NewScanner(out)
		require.True(t, lines.Scan())
		time.Sleep(time.Duration(random.IntN(8000)) * time.Microsecond)
		require.NoError(t, writer.Process.Kill())
		var acknowledged int
		for more := true; more; more = lines.Scan() {
			acknowledged, _ = strconv.Atoi(lines.Text())
		}
		require.Error(t, writer.Wait())
		require.Contains(t, []string{strconv.Itoa(acknowledged), strconv.Itoa(acknowledged + 1)}, r.read("count"))
	}
}

func TestProcessesBesideGit(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	const writers, each = 4, 20
	r := open(t, filesRepo(t), "native")
	viaGit := open(t, r.dir, "git")
	r.update(put("count", "0"))

	ctx, stop := context.WithCancel(t.Context())
	var background sync.WaitGroup
	repeat := func(step func()) {
		background.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
				step()
			}
		})
	}
	// Git's maintenance and ours may make each other fail, but neither may lose anything.
	repeat(func() { _ = gitcmd.In(r.dir).Run(t.Context(), "gc", "-q") })
	repeat(func() { _ = gitcmd.In(r.dir).Run(t.Context(), "pack-refs", "--all") })
	repeat(func() { _, _ = r.Pack(t.Context(), prefix) })
	for _, reader := range []repo{r, viaGit} {
		last := 0
		repeat(func() {
			refs, err := reader.Refs(prefix)
			assert.NoError(t, err)
			assert.Len(t, refs, 1)
			assert.NoError(t, reader.View(ref, func(v *Snapshot) error {
				data, err := v.Read("count")
				count, _ := strconv.Atoi(string(data))
				assert.GreaterOrEqual(t, count, last)
				last = count
				return err
			}))
		})
	}

	outputs := make([]string, writers)
	var group sync.WaitGroup
	for i := range writers {
		writer := []repo{viaGit, r}[min(i, 1)].child(fmt.Sprint("count ", each))
		group.Go(func() {
			out, err := writer.CombinedOutput()
			assert.NoError(t, err, "%s", out)
			outputs[i] = string(out)
		})
	}
	group.Wait()
	stop()
	background.Wait()

	values := strings.Fields(strings.Join(outputs, ""))
	slices.Sort(values)
	require.Len(t, slices.Compact(values), writers*each, "each value is acknowledged once")
	require.Equal(t, strconv.Itoa(writers*each), r.read("count"))
}
