package gitstore

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// history is a graph of commits in memory, named by their positions.
type history []Commit

func (h *history) add(seconds int, parents ...Hash) Hash {
	c := Commit{Hash: Hash(strconv.Itoa(len(*h))), Parents: parents, Time: time.Unix(int64(seconds), 0)}
	*h = append(*h, c)
	return c.Hash
}

func (h history) at(name Hash) Commit {
	i, _ := strconv.Atoi(string(name))
	return h[i]
}

func (h history) reach(from Hash, into map[Hash]bool) map[Hash]bool {
	if from != "" && !into[from] {
		into[from] = true
		for _, parent := range h.at(from).Parents {
			h.reach(parent, into)
		}
	}
	return into
}

func (h history) walk(t require.TestingT, tip, stop Hash, limit int) (got []Commit, reads int) {
	w := walk{known: map[Hash]*visit{}, read: func(name Hash) (Commit, error) {
		reads++
		return h.at(name), nil
	}}
	require.NoError(t, w.run(tip, stop, func(c Commit) bool {
		got = append(got, c)
		return len(got) < limit
	}))
	return got, reads
}

func TestWalkIsExactWhateverTheClocks(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var h history
		for i := range rapid.IntRange(1, 40).Draw(t, "commits") {
			var parents []Hash
			for _, back := range rapid.SliceOfN(rapid.IntRange(1, 6), 1, 3).Draw(t, "parents") {
				if back <= i {
					parents = append(parents, h[i-back].Hash)
				}
			}
			h.add(rapid.IntRange(0, 3).Draw(t, "time"), parents...)
		}
		for _, stop := range append([]Commit{{}}, h...) {
			tip := rapid.SampledFrom(h).Draw(t, "tip").Hash
			want := h.reach(tip, map[Hash]bool{})
			for hidden := range h.reach(stop.Hash, map[Hash]bool{}) {
				delete(want, hidden)
			}
			got, _ := h.walk(t, tip, stop.Hash, len(h)+1)
			seen := map[Hash]bool{}
			for _, c := range got {
				for _, parent := range c.Parents {
					require.False(t, seen[parent], "%s came before its child %s", parent, c.Hash)
				}
				seen[c.Hash] = true
			}
			require.Len(t, got, len(want))
			require.Equal(t, want, seen)
		}
	})
}

func TestWalkReadsLittle(t *testing.T) {
	t.Parallel()
	var line, diamonds, braid history
	line.add(0)
	for range 5000 {
		line.add(0, line[len(line)-1].Hash)
	}
	for fork := diamonds.add(0); len(diamonds) < 5000; {
		long := fork
		for range 10 {
			long = diamonds.add(0, long)
		}
		fork = diamonds.add(0, diamonds.add(0, fork), long)
	}
	for a, b := braid.add(0), braid.add(0); len(braid) < 5000; {
		a, b = braid.add(0, a, b), braid.add(0, b, a)
	}
	for name, h := range map[string]history{"line": line, "diamonds": diamonds, "braid": braid} {
		tip := h[len(h)-1].Hash
		_, reads := h.walk(t, tip, "", 5)
		require.Less(t, reads, 100, name)
		_, reads = h.walk(t, tip, h[len(h)-13].Hash, len(h))
		require.Less(t, reads, 100, name)
	}
}

func TestLog(t *testing.T) {
	eachBackend(t, func(t *testing.T, r repo) {
		commit := func(base Hash, hours time.Duration, merged Hash) Hash {
			return r.build(base, func(tx *Tx) error {
				tx.Put("at", []byte(hours.String()))
				tx.AddParent(merged)
				tx.Describe("ada", epoch.Add(hours*time.Hour), "step")
				return nil
			})
		}
		root := commit("", 9, "")
		older, newer := commit(root, 1, ""), commit(root, 2, "")
		merge := commit(older, 0, newer)
		require.Equal(t, []Hash{merge, newer, older, root}, r.log(merge, ""))
		require.Equal(t, []Hash{merge, older}, r.log(merge, newer))
		require.Empty(t, r.log(root, merge))
		require.Empty(t, r.log(merge, merge))
		require.Empty(t, r.log("", merge))
		var errs []error
		for _, err := range r.Log(merge, Hash(strings.Repeat("1", len(merge)))) {
			errs = append(errs, err)
		}
		require.Len(t, errs, 1)
		require.ErrorIs(t, errs[0], ErrNotFound)
	})
}
