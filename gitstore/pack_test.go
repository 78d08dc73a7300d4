package gitstore

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/stretchr/testify/require"

	"lodestar/gitstore/internal/odb"
	"lodestar/internal/testutil/gittest"
)

func (r repo) pack() PackResult {
	r.t.Helper()
	result, err := r.Pack(r.t.Context(), prefix)
	require.NoError(r.t, err)
	return result
}

func TestPackKeepsPacksFewAndOthersObjectsAlone(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	r := fastRepo(t)
	r.git("repack", "-qd")
	theirPack := r.glob("objects/pack/*.pack")[0]
	gittest.Commit(t, r.dir, "code", "loose")
	theirLoose := r.glob("objects/??/*")
	for round := range 16 {
		r.update(put("a", strconv.Itoa(round)))
		result := r.pack()
		require.Equal(t, 3, result.Objects)
		require.LessOrEqual(t, result.Packs, 4)
		require.Len(t, r.glob("objects/pack/*.pack"), result.Packs+1)
		require.Equal(t, theirLoose, r.glob("objects/??/*"))
		require.Equal(t, strconv.Itoa(round), r.read("a"))
	}
	require.FileExists(t, theirPack)
	require.Empty(t, r.glob(ref))
	require.Zero(t, r.pack().Objects)

	r.git("gc", "-q")
	require.Equal(t, PackResult{}, r.pack())
	require.NoError(t, os.RemoveAll(r.LocalDir()))
	r.update(put("a", "after the notes were lost"))
	require.Equal(t, PackResult{Objects: 3, Packs: 1}, r.pack())

	unlock, _, err := r.TryLock("gitstore pack")
	require.NoError(t, err)
	defer unlock()
	require.Equal(t, PackResult{Skipped: true}, r.pack())
}

func TestCompactLeavesOnePack(t *testing.T) {
	t.Parallel()
	r := fastRepo(t)
	r.update(bulk("one", 150))
	r.update(put("a", "1"))
	require.Equal(t, PackResult{Objects: 3, Packs: 2}, r.pack())
	for range 2 {
		result, err := r.Compact(t.Context(), prefix)
		require.NoError(t, err)
		require.Equal(t, PackResult{Packs: 1}, result)
		require.Len(t, r.glob("objects/pack/*.pack"), 1)
		require.Equal(t, "1", r.read("a"))
	}
}

func TestPackKeepsWhatNoRefNamesYet(t *testing.T) {
	t.Parallel()
	r := fastRepo(t)
	built := r.build(r.build("", bulk("one", 150)), put("loose", "x"))
	r.update(bulk("two", 150))
	require.Equal(t, PackResult{Packs: 1}, r.pack())
	require.NoError(t, r.SetRef(t.Context(), prefix+"late", "", built))
}

func TestPackLeavesPacksThatGitRefersTo(t *testing.T) {
	t.Parallel()
	r := fastRepo(t)
	r.update(bulk("one", 150))
	r.git("multi-pack-index", "write")
	indexed := r.glob("objects/pack/*.pack")[0]
	// A copy of the repository can leave the index older than the packs that it names.
	old := time.Now().Add(-time.Hour)
	require.NoError(t, os.Chtimes(r.packPath("multi-pack-index", ""), old, old))
	r.update(bulk("two", 150))
	r.update(bulk("three", 150))
	r.pack()
	require.FileExists(t, indexed)
	require.Len(t, r.glob("objects/pack/*.pack"), 2)
}

func TestPackIsKilledAtEachPoint(t *testing.T) {
	t.Parallel()
	r := fastRepo(t)
	theirLoose := r.glob("objects/??/*")
	for _, point := range []string{"pack-written", "pack-joined", "pack-remove", "pack-prune"} {
		r.update(bulk(point, 120))
		r.update(bulk(point+"-again", 120))
		r.update(put("a", point))
		r.killAt(point, "pack")
		r.fsck()
		require.Equal(t, point, r.read("a"))
		r.pack()
		require.Equal(t, theirLoose, r.glob("objects/??/*"))
	}
}

func TestPackDue(t *testing.T) {
	t.Parallel()
	r := fastRepo(t)
	next := 0
	sampled := func(n int) (pairs []string) {
		for ; len(pairs) < 2*n; next++ {
			text := strconv.Itoa(next)
			if strings.HasPrefix(odb.SHA1.NewObject(plumbing.BlobObject, []byte(text)).ID.String(), sampleDir) {
				pairs = append(pairs, text, text)
			}
		}
		return pairs
	}
	require.False(t, r.PackDue())
	r.update(put(sampled(dueLoose)...))
	require.True(t, r.PackDue())
	r.pack()
	require.False(t, r.PackDue())

	r.build("", put(sampled(urgentLoose)...))
	r.pack()
	require.False(t, r.PackDue(), "what Pack cannot take does not count")
	r.update(put(sampled(1)...))
	require.True(t, r.PackDue(), "git is close to collecting")
	r.pack()

	for i := range duePacks {
		require.False(t, r.PackDue())
		r.update(bulk(fmt.Sprint("bulk", i), 60))
	}
	require.True(t, r.PackDue())
}

func TestReadsEveryKindOfPack(t *testing.T) {
	t.Parallel()
	r := fastRepo(t)
	texts := map[Hash]string{}
	for i, text := 0, ""; i < 30; i++ {
		text += record("line", i)
		texts[r.update(put("a", text))] = text
	}
	orphan := r.build("", bulk("orphan", 120))
	for _, config := range []string{"repack.useDeltaBaseOffset=true", "repack.useDeltaBaseOffset=false", "pack.indexVersion=1"} {
		_, err := r.Has(orphan) // opens a pack that is about to go
		require.NoError(t, err)
		r.git("-c", config, "repack", "-qadf")
		for _, reader := range []repo{r, openUnchecked(t, r.dir, "native")} {
			has, err := reader.Has(orphan)
			require.NoError(t, err)
			require.False(t, has)
			for commit, text := range texts {
				v, err := reader.At(commit)
				require.NoError(t, err)
				require.Equal(t, map[string]string{"a": text}, contents(t, v, ""))
			}
		}
	}
	for _, path := range r.glob("objects/pack/pack-*") {
		require.NoError(t, os.Rename(path, strings.Replace(path, "pack-", "loose-", 1)))
	}
	require.NotEmpty(t, openUnchecked(t, r.dir, "native").read("a"))
}
