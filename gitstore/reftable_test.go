package gitstore

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/gitcmd"
	"lodestar/internal/testutil/gittest"
)

func reftableRepo(t *testing.T, args ...string) string {
	if !hasReftable() {
		t.Skip("reftable needs git 2.45 or later")
	}
	return gittest.Repo(t, append(args, "--ref-format=reftable")...)
}

// changeRefs runs one transaction of git's, with a command for every so many of 1,500 refs.
func (r repo) changeRefs(every int, command string) {
	var input strings.Builder
	for i := 0; i < 1500; i += every {
		fmt.Fprintf(&input, command+"\n", fmt.Sprintf("%s%d/%d", prefix, i%7, i))
	}
	require.NoError(r.t, gitcmd.In(r.dir).WithInput(input.String()).Run(r.t.Context(), "update-ref", "--stdin"))
}

func (r repo) readsRefsAsGitDoes() {
	for _, start := range []string{"refs/", prefix, prefix + "3/", prefix + "6/", "refs/tags/", "refs/a/", "refs/z/"} {
		refs, err := r.Refs(start)
		require.NoError(r.t, err)
		var lines []string
		for _, listed := range refs {
			lines = append(lines, string(listed.Hash)+" "+listed.Name)
		}
		require.Equal(r.t, r.git("for-each-ref", "--format=%(objectname) %(refname)", start), strings.Join(lines, "\n"))
		if start != "refs/" {
			continue
		}
		for _, listed := range refs {
			value, err := r.Resolve(listed.Name)
			require.NoError(r.t, err)
			require.Equal(r.t, listed.Hash, value)
		}
	}
}

func TestReftableIsReadAsGitReadsIt(t *testing.T) {
	t.Parallel()
	// Small blocks make an index of several levels.
	for format, blockSize := range map[string]string{"sha1": "256", "sha256": "4096"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			r := open(t, reftableRepo(t, "--object-format="+format), "")
			r.git("config", "reftable.blockSize", blockSize)
			r.changeRefs(1, "create %s HEAD")
			r.git("tag", "-a", "-m", "peeled", "v1")
			r.git("symbolic-ref", prefix+"link", prefix+"1/1")
			r.git("symbolic-ref", prefix+"dangling", prefix+"nothing")
			r.changeRefs(10, "update %s "+gittest.Commit(t, r.dir, "second", "2"))
			r.changeRefs(75, "delete %s")
			require.Greater(t, len(r.glob("reftable/*.ref")), 1)
			r.readsRefsAsGitDoes()
			_, err := r.Resolve(prefix + "0/0")
			require.ErrorIs(t, err, ErrNotFound)

			r.git("symbolic-ref", "--delete", prefix+"dangling") // fsck minds it
			r.git("pack-refs")
			r.readsRefsAsGitDoes()
		})
	}
}

func TestReftableIsReadWhileGitJoinsTables(t *testing.T) {
	t.Parallel()
	r := open(t, reftableRepo(t), "")
	tip := r.update(put("a", "1"))
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 30 && err == nil; i++ {
			err = r.SetRef(t.Context(), fmt.Sprint(prefix, "copy", i), "", tip)
		}
		done <- err
	}()
	for len(done) == 0 {
		value, err := r.Resolve(ref)
		require.NoError(t, err)
		require.Equal(t, tip, value)
	}
	require.NoError(t, <-done)
}

func TestDamagedReftableIsNotTakenForAbsentRefs(t *testing.T) {
	t.Parallel()
	r := openUnchecked(t, reftableRepo(t), "")
	r.update(put("a", "1"))
	r.git("pack-refs")
	path := r.glob("reftable/*.ref")[0]
	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	for i := range whole {
		require.NoError(t, os.WriteFile(path, whole[:i], 0o666))
		_, err := r.Resolve(ref)
		require.ErrorIs(t, err, ErrCorrupt, "cut at %d", i)

		// Only the footer has a checksum, so a changed byte may pass unseen.
		changed := append([]byte(nil), whole...)
		changed[i] ^= 0xff
		require.NoError(t, os.WriteFile(path, changed, 0o666))
		if _, err := r.Refs("refs/"); err != nil {
			require.ErrorIs(t, err, ErrCorrupt, "changed at %d", i)
		}
	}
	require.NoError(t, os.Remove(path))
	_, err = r.Resolve(ref)
	require.ErrorIs(t, err, ErrCorrupt)
}

func TestDamageInTheNewestTableDoesNotUncoverAnOlderTip(t *testing.T) {
	t.Parallel()
	r := openUnchecked(t, reftableRepo(t), "")
	r.changeRefs(10, "create %s HEAD") // enough for git to leave the next table by itself
	old := r.update(put("a", "1"))
	r.git("pack-refs")
	r.update(put("a", "2"))
	tables := r.glob("reftable/*.ref")
	require.Len(t, tables, 2)
	whole, err := os.ReadFile(tables[1])
	require.NoError(t, err)
	const kindAt, lengthAt = 24, 27
	for _, at := range []int{kindAt, lengthAt} {
		for value := range 256 {
			changed := append([]byte(nil), whole...)
			changed[at] = byte(value)
			require.NoError(t, os.WriteFile(tables[1], changed, 0o666))
			tip, err := r.Resolve(ref)
			if byte(value) == whole[at] {
				continue
			}
			require.NotEqual(t, old, tip, "byte %d is %d", at, value)
			require.ErrorIs(t, err, ErrCorrupt, "byte %d is %d", at, value)
		}
	}

	list := r.glob("reftable/tables.list")[0]
	require.NoError(t, os.Truncate(list, 0))
	_, err = r.Resolve(ref)
	require.ErrorIs(t, err, ErrCorrupt)
	require.NoError(t, os.Remove(list))
	_, err = r.Refs(prefix)
	require.ErrorIs(t, err, ErrCorrupt)
}

func TestReftableOfALinkedWorktreeWithLogs(t *testing.T) {
	t.Parallel()
	r := open(t, reftableRepo(t), "")
	r.git("config", "core.logAllRefUpdates", "always")
	r.git("config", "reftable.blockSize", "512")
	dir := filepath.Join(t.TempDir(), "linked")
	r.git("worktree", "add", "-b", "side", dir)
	linked := openUnchecked(t, dir, "")
	for _, every := range []int{1500, 50, 3} {
		linked.changeRefs(every, "update %s "+gittest.Commit(t, dir, "next", fmt.Sprint(every)))
		linked.readsRefsAsGitDoes()
	}
	r.git("reflog", "expire", "--expire=all", "refs/heads/side") // a table with nothing but logs
	linked.readsRefsAsGitDoes()
	for want, in := range map[string]repo{"refs/heads/main": r, "refs/heads/side": linked} {
		head, err := in.Head()
		require.NoError(t, err)
		require.Equal(t, want, head)
	}
}

func TestReadingTheNewFormatsStartsNoGit(t *testing.T) {
	r := open(t, reftableRepo(t, "--object-format=sha256"), "")
	r.update(bulk("bulk", 120))
	tip := r.update(put("a", "1"))
	t.Setenv("PATH", "")
	r = openUnchecked(t, r.dir, "")
	require.Equal(t, "1", r.read("a"))
	require.Equal(t, record("bulk", 119), r.read("bulk/77/119.yaml"))
	refs, err := r.Refs(prefix)
	require.NoError(t, err)
	require.Equal(t, []Ref{{ref, tip}}, refs)
	head, err := r.Head()
	require.NoError(t, err)
	require.Equal(t, "refs/heads/main", head)
}
