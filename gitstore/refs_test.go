package gitstore

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lodestar/internal/failpoint"
	"lodestar/internal/testutil/gittest"
)

func TestSetRef(t *testing.T) {
	eachBackend(t, func(t *testing.T, r repo) {
		ctx := t.Context()
		a, b := r.build("", put("a", "")), r.build("", put("b", ""))
		unlock, err := r.Lock(ctx, ref)
		require.NoError(t, err)
		defer unlock()

		require.ErrorIs(t, r.SetRef(ctx, ref, a, b), ErrMoved)
		require.ErrorIs(t, r.SetRef(ctx, ref, a, ""), ErrMoved)
		require.ErrorIs(t, r.SetRef(ctx, ref, "", Hash(strings.Repeat("1", len(a)))), ErrNotFound)
		require.NoError(t, r.SetRef(ctx, ref, "", ""))
		require.NoError(t, r.SetRef(ctx, ref, "", a))
		r.git("pack-refs", "--all")
		require.ErrorIs(t, r.SetRef(ctx, ref, "", a), ErrMoved)
		require.ErrorIs(t, r.SetRef(ctx, ref, "", ""), ErrMoved)
		require.Error(t, r.SetRef(ctx, ref+"/below", "", a))
		require.Error(t, r.SetRef(ctx, prefix+"plans", "", a))
		require.NoError(t, r.SetRef(ctx, ref, a, b))
		require.ErrorIs(t, r.SetRef(ctx, ref, a, ""), ErrMoved)
		require.NoError(t, r.SetRef(ctx, ref, b, ""))
		require.Empty(t, r.git("for-each-ref", prefix))

		require.NoError(t, os.MkdirAll(filepath.Join(r.CommonDir(), ref, "left", "over"), 0o777))
		require.NoError(t, r.SetRef(ctx, ref, "", a))
		require.NoError(t, r.SetRef(ctx, "refs/heads/x", "", a))
		require.NotEmpty(t, r.git("reflog", "show", "refs/heads/x"))

		for _, name := range []string{"", "HEAD", "config", "refs/../config", "refs/a.lock", "refs/a b", "refs/a/", `refs/a\b`} {
			require.ErrorContains(t, r.SetRef(ctx, name, "", a), "not a full ref name")
		}
	})
}

func TestRefs(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"native", "git"} {
		r := openUnchecked(t, filesRepo(t), backend)
		old := r.update(put("a", "1"))
		packed := "# pack-refs with: peeled fully-peeled sorted \n"
		for i := range 500 {
			packed += fmt.Sprintf("%s refs/lodestar-keep/%03d\n", old, i)
		}
		gittest.Write(t, r.CommonDir(), "packed-refs", packed+fmt.Sprintf("%s %s\n%[1]s %[2]s.b\n", old, ref))
		tip := r.update(put("a", "2"))
		gittest.Write(t, r.CommonDir(), ref+"-damaged", "")
		gittest.Write(t, r.CommonDir(), ref+"0.lock", string(old))
		r.git("symbolic-ref", prefix+"link", ref+".b")

		refs, err := r.Refs(prefix)
		require.NoError(t, err)
		require.Equal(t, []Ref{{prefix + "link", old}, {ref, tip}, {ref + "-damaged", ""}, {ref + ".b", old}}, refs)
		for start, want := range map[string]int{"": 505, "refs/lodestar": 504, "refs/lodestar-keep/25": 10, "refs/none/": 0} {
			refs, err := r.Refs(start)
			require.NoError(t, err)
			require.Len(t, refs, want, start)
		}
		for name, want := range map[string]error{
			"refs/lodestar-keep/499": nil, prefix + "link": nil, ref + "-damaged": ErrCorrupt,
			prefix + "plans": ErrNotFound, ref + "/x": ErrNotFound, "refs/lodestar-keep/49": ErrNotFound, "main": ErrNotFound,
		} {
			_, err := r.Resolve(name)
			require.ErrorIs(t, err, want, name)
		}
		_, err = r.Update(t.Context(), ref+"-damaged", put("a", "1"))
		require.ErrorIs(t, err, ErrCorrupt)
		_, err = r.Refs("refs/../")
		require.Error(t, err)
	}
}

func TestForeignLockIsReportedAndKept(t *testing.T) {
	eachBackend(t, func(t *testing.T, r repo) {
		tip := r.update(put("a", "1"))
		lock := filepath.Join(r.CommonDir(), ref+".lock")
		require.NoError(t, os.WriteFile(lock, []byte("theirs"), 0o644))
		r.lockWait = 20 * time.Millisecond
		_, err := r.Update(t.Context(), ref, put("a", "2"))
		for _, err := range []error{err, r.SetRef(t.Context(), ref, tip, "")} {
			var busy *BusyError
			require.ErrorAs(t, err, &busy)
			require.Equal(t, lock, busy.Path)
		}
		locks, err := r.ForeignLocks(prefix)
		require.NoError(t, err)
		require.Equal(t, []string{lock}, locks)
		content, err := os.ReadFile(lock)
		require.NoError(t, err)
		require.Equal(t, "theirs", string(content))

		r.lockWait = time.Hour
		time.AfterFunc(30*time.Millisecond, func() { _ = os.Remove(lock) })
		r.update(put("a", "2"))
	})
}

func TestWithoutHardLinks(t *testing.T) {
	r := open(t, filesRepo(t), "native")
	defer failpoint.Set("ref-link", func() error { return syscall.ENOTSUP })()
	r.update(put("a", "1"))
	r.update(put("a", "2"))
	require.Equal(t, "2", r.git("show", ref+":a"))

	gittest.Write(t, r.CommonDir(), ref+".lock", "")
	r.lockWait = 0
	_, err := r.Update(t.Context(), ref, put("a", "3"))
	require.ErrorAs(t, err, new(*BusyError))
	require.NoError(t, os.Remove(r.glob(ref + ".lock")[0]))
}

func TestLock(t *testing.T) {
	t.Parallel()
	r := open(t, filesRepo(t), "")
	holder := r.child("hold " + ref)
	_, err := holder.StdinPipe()
	require.NoError(t, err)
	out, err := holder.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, holder.Start())
	_, err = out.Read(make([]byte, 1))
	require.NoError(t, err)

	_, ok, err := r.TryLock(ref)
	require.NoError(t, err)
	require.False(t, ok)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = r.Lock(ctx, ref)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	r.queueWait = 10 * time.Millisecond
	_, err = r.Update(t.Context(), ref, put("a", "1"))
	require.ErrorAs(t, err, new(*BusyError))
	for _, name := range []string{strings.ToUpper(ref), "../../x", strings.Repeat("long", 200), ""} {
		unlock, ok, err := r.TryLock(name)
		require.NoError(t, err)
		require.True(t, ok)
		require.True(t, fs.ValidPath(fileName(name)))
		unlock()
	}

	require.NoError(t, holder.Process.Kill())
	require.Error(t, holder.Wait())
	unlock, err := r.Lock(t.Context(), ref) // the waits that were given up must not keep it
	require.NoError(t, err)
	unlock()
	unlock()
}
