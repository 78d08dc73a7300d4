package gitstore

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/gitstore/internal/odb"
	"lodestar/internal/testutil/gittest"
)

func TestUpdateWritesOnlyChanges(t *testing.T) {
	eachBackend(t, func(t *testing.T, r repo) {
		require.Empty(t, r.update(put()), "nothing to put on an absent ref")
		tip := r.update(put("a/b", "1"))
		before := r.listing()
		require.Equal(t, tip, r.update(put("a/b", "2", "a/b", "1")))
		require.Equal(t, tip, r.build(tip, put("a/b", "1")))
		_, err := r.Update(t.Context(), ref, func(tx *Tx) error {
			tx.Put("c", nil)
			return io.EOF
		})
		require.Same(t, io.EOF, err)
		require.Equal(t, "1", r.read("a/b"))
		require.Equal(t, before, r.listing())

		tip = r.update(func(tx *Tx) error { tx.Delete("a"); return nil })
		require.Empty(t, r.git("ls-tree", ref))
		require.Equal(t, tip, r.update(put()))
	})
}

func TestBackendsWriteTheSameCommit(t *testing.T) {
	t.Parallel()
	large := strings.Repeat(rand.Text(), 10000)
	var tips []Hash
	for _, backend := range []string{"native", "git"} {
		r := open(t, filesRepo(t), backend)
		tips = append(tips, r.update(put("a.b", "", "a/b", large, "a0", "\x00\xff", "é \n", "x")))
		require.Equal(t, large, r.read("a/b"))
		require.Empty(t, r.read("a.b"))
	}
	require.Equal(t, tips[0], tips[1])
}

func TestUpdateDecidesAgainAfterLostRace(t *testing.T) {
	eachBackend(t, func(t *testing.T, r repo) {
		for range 2 { // on an absent ref, then on one that exists
			var seen []Hash
			var rival Hash
			r.update(func(tx *Tx) error {
				seen = append(seen, tx.Commit())
				if len(seen) == 1 {
					rival = r.build(tx.Commit(), put("rival", string(tx.Commit())))
					r.git("update-ref", ref, string(rival))
					r.git("pack-refs", "--all")
					tx.Put("stale", nil)
				}
				tx.Put("ours", []byte(tx.Commit()))
				return nil
			})
			require.Equal(t, []Hash{seen[0], rival}, seen)
			require.Equal(t, "ours\nrival", r.git("ls-tree", "--name-only", ref))
		}
	})
}

func TestGoroutinesLoseNoUpdate(t *testing.T) {
	eachBackend(t, func(t *testing.T, r repo) {
		r.update(put("count", "0"))
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				for range 3 {
					_, err := r.Update(t.Context(), ref, increment(new(int)))
					assert.NoError(t, err)
					assert.NoError(t, r.View(ref, func(v *Snapshot) error { _, err := v.Read("count"); return err }))
				}
			})
		}
		group.Wait()
		require.Equal(t, "24", r.read("count"))
	})
}

func TestCancelledUpdateMovesNothing(t *testing.T) {
	eachBackend(t, func(t *testing.T, r repo) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := r.Update(ctx, ref, func(tx *Tx) error {
			cancel()
			return put("a", "1")(tx)
		})
		require.ErrorIs(t, err, context.Canceled)
		require.ErrorIs(t, r.View(ref, nil), ErrNotFound)
	})
}

func TestUpdateRunsNoHook(t *testing.T) {
	eachBackend(t, func(t *testing.T, r repo) {
		gittest.Write(t, r.dir, ".git/hooks/reference-transaction", "#!/bin/sh\nexit 1\n")
		require.NoError(t, os.Chmod(r.glob("hooks/reference-transaction")[0], 0o755))
		require.NoError(t, r.SetRef(t.Context(), ref, r.update(put("a", "1")), ""))
	})
}

func TestReusedObjectIsTouched(t *testing.T) {
	eachBackend(t, func(t *testing.T, r repo) {
		blob, _ := r.format.Parse(r.git("rev-parse", string(r.build("", put("a", "old")))+":a"))
		path, longAgo := odb.LoosePath(r.objectDir(), blob), time.Now().AddDate(-1, 0, 0)
		require.NoError(t, os.Chtimes(path, longAgo, longAgo))
		built := r.build("", put("b", "old"))
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.WithinDuration(t, time.Now(), info.ModTime(), time.Hour)
		r.git("gc", "-q")
		require.NoError(t, r.SetRef(t.Context(), ref, "", built))
		require.Equal(t, "old", r.read("b"))
	})
}

func TestManyObjectsMakeOnePack(t *testing.T) {
	eachBackend(t, func(t *testing.T, r repo) {
		loose := r.glob("objects/??/*")
		r.update(func(tx *Tx) error {
			tx.Put("twin/a", []byte(record("bulk", 1)))
			tx.Put("twin/b", nil)
			return bulk("bulk", 500)(tx)
		})
		require.Equal(t, loose, r.glob("objects/??/*"))
		require.Len(t, r.glob("objects/pack/*.pack"), 1)
		r.git("verify-pack", r.glob("objects/pack/*.idx")[0])
		require.Equal(t, record("bulk", 499), r.read("bulk/f3/499.yaml"))
	})
}

func TestDescribeAndMerge(t *testing.T) {
	eachBackend(t, func(t *testing.T, r repo) {
		ours, theirs := r.update(put("a", "1")), r.build("", put("b", "2"))
		merge := r.update(func(tx *Tx) error {
			tx.AddParent(theirs)
			tx.AddParent(theirs)
			tx.AddParent(ours)
			tx.Describe(" <ada>\ncommitter x\x00 ", epoch.In(time.FixedZone("", 3600)), "sub\x00ject\n\nbody")
			return nil
		})
		c, err := r.ReadCommit(merge)
		require.NoError(t, err)
		require.Equal(t, Commit{
			Hash: merge, Tree: Hash(r.git("rev-parse", string(ours)+"^{tree}")), Parents: []Hash{ours, theirs},
			Author: "adacommitter x", Time: epoch, Message: "subject\n\nbody\n",
		}, c)
		require.Equal(t, "lodestar@localhost", r.git("log", "-1", "--format=%ae", ref))

		r.update(func(tx *Tx) error {
			tx.Put("c", nil)
			tx.Describe("<>", time.Unix(-5, 0), "")
			return nil
		})
		_, err = r.Build(merge, func(tx *Tx) error { tx.AddParent(c.Tree); return nil })
		require.ErrorIs(t, err, ErrNotFound)
	})
}

func TestDamageIsReported(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"native", "git"} {
		for _, object := range []string{"", ":dir", ":dir/a"} {
			r := openUnchecked(t, filesRepo(t), backend)
			r.update(put("dir/a", strings.Repeat("text\n", 50)))
			id, _ := r.format.Parse(r.git("rev-parse", ref+object))
			path := odb.LoosePath(r.objectDir(), id)
			whole, err := os.ReadFile(path)
			require.NoError(t, err)
			for _, content := range [][]byte{whole[:len(whole)-8], {}, nil} {
				require.NoError(t, os.Remove(path))
				if content != nil {
					require.NoError(t, os.WriteFile(path, content, 0o644))
				}
				err := r.View(ref, func(v *Snapshot) error { _, err := v.Read("dir/a"); return err })
				require.ErrorIs(t, err, ErrCorrupt, "%s %s with %d bytes", backend, object, len(content))
				require.NotErrorIs(t, err, ErrNotFound)
			}
		}
	}
}
