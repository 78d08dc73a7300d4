package gitstore

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
)

// layouts make a repository of each kind, and return a directory in it.
var layouts = []struct {
	name     string
	needsGit bool
	make     func(t *testing.T) string
}{
	{"plain", false, func(t *testing.T) string { return filesRepo(t) }},
	{"sha256", false, func(t *testing.T) string { return gittest.Repo(t, "--object-format=sha256") }},
	{"reftable", false, func(t *testing.T) string { return reftableRepo(t) }},
	{"reftable and sha256 worktree", false, func(t *testing.T) string {
		return addWorktree(t, reftableRepo(t, "--object-format=sha256"))
	}},
	{"partial", true, func(t *testing.T) string { return clone(t, filesRepo(t), "--no-local", "--filter=blob:none") }},
	{"shallow", false, func(t *testing.T) string {
		origin := filesRepo(t)
		gittest.Commit(t, origin, "second", "2")
		return clone(t, origin, "--no-local", "--depth=1")
	}},
	{"alternates", false, func(t *testing.T) string { return clone(t, clone(t, filesRepo(t), "--shared"), "--shared") }},
	{"worktreeConfig", false, func(t *testing.T) string {
		dir := filesRepo(t)
		gittest.Git(t, dir, "config", "extensions.worktreeConfig", "true")
		return addWorktree(t, dir)
	}},
	{"bare", false, func(t *testing.T) string { return clone(t, filesRepo(t), "--bare") }},
	{"worktree of bare", false, func(t *testing.T) string { return addWorktree(t, clone(t, filesRepo(t), "--bare")) }},
	{"submodule", false, func(t *testing.T) string {
		dir := filesRepo(t)
		gittest.Git(t, dir, "-c", "protocol.file.allow=always", "submodule", "add", filesRepo(t), "sub")
		return filepath.Join(dir, "sub")
	}},
	{"spaces and accents", false, func(t *testing.T) string {
		dir := filesRepo(t)
		moved := filepath.Join(filepath.Dir(dir), "mon dépôt [1]")
		require.NoError(t, os.Rename(dir, moved))
		gittest.Write(t, moved, "sous dossier/é", "")
		return filepath.Join(moved, "sous dossier")
	}},
}

func clone(t *testing.T, origin string, args ...string) string {
	gittest.Git(t, origin, "config", "uploadpack.allowFilter", "true")
	dir := origin + "-clone"
	gittest.Git(t, origin, append(append([]string{"clone", "-q"}, args...), origin, dir)...)
	return dir
}

func addWorktree(t *testing.T, dir string) string {
	gittest.Git(t, dir, "worktree", "add", "-q", "-b", "side", dir+"-side")
	return dir + "-side"
}

func TestLayouts(t *testing.T) {
	t.Parallel()
	for _, l := range layouts {
		for _, backend := range []string{"native", "git"} {
			if l.needsGit && backend == "native" {
				continue
			}
			t.Run(l.name+"/"+backend, func(t *testing.T) {
				t.Parallel()
				forced := backend
				if l.needsGit {
					forced = ""
				}
				r := open(t, l.make(t), forced)
				require.Equal(t, backend, r.Backend())
				agreesWithGit(t, r)
				livesAWholeLife(t, r)
			})
		}
	}
}

func agreesWithGit(t *testing.T, r repo) {
	facts := strings.Split(r.git("rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir",
		"--is-bare-repository", "HEAD", "--symbolic-full-name", "HEAD"), "\n")
	require.Equal(t, filepath.FromSlash(facts[0]), r.GitDir())
	require.Equal(t, filepath.FromSlash(facts[1]), r.CommonDir())
	if facts[2] == "true" {
		require.Empty(t, r.WorkTree())
	} else {
		require.Equal(t, filepath.FromSlash(r.git("rev-parse", "--show-toplevel")), r.WorkTree())
	}
	head, err := r.Head()
	require.NoError(t, err)
	require.Equal(t, facts[4], head)
	for _, name := range []string{"HEAD", head} {
		tip, err := r.Resolve(name)
		require.NoError(t, err)
		require.Equal(t, Hash(facts[3]), tip)
	}
	require.Len(t, r.log(Hash(facts[3]), ""), 1)
	require.NoError(t, r.View(head, func(v *Snapshot) error {
		data, err := v.Read("README")
		require.Equal(t, "hello\n", string(data))
		return err
	}))
}

func livesAWholeLife(t *testing.T, r repo) {
	ctx := t.Context()
	require.ErrorIs(t, r.View(ref, nil), ErrNotFound)
	signals, err := r.Watch(ctx, prefix)
	require.NoError(t, err)

	first := r.update(put("dir/a", "1"))
	awaitSignal(t, signals)
	second := r.update(bulk("bulk", 120))
	third := r.update(put("dir/a", "3"))
	require.Equal(t, "3", r.git("show", ref+":dir/a"))
	require.ErrorIs(t, r.SetRef(ctx, ref, first, second), ErrMoved)

	result, err := r.Pack(ctx, prefix)
	require.NoError(t, err)
	require.Equal(t, PackResult{Objects: 8, Packs: 2}, result)
	require.Equal(t, record("bulk", 119), r.read("bulk/77/119.yaml"))
	require.Equal(t, []Hash{third, second}, r.log(third, first))
	refs, err := r.Refs(prefix)
	require.NoError(t, err)
	require.Equal(t, []Ref{{ref, third}}, refs)

	absent := Hash(strings.Repeat("1", len(first)))
	for h, want := range map[Hash]bool{first: true, absent: false} {
		has, err := r.Has(h)
		require.NoError(t, err)
		require.Equal(t, want, has)
	}
	_, err = r.At(absent)
	require.ErrorIs(t, err, ErrNotFound)

	require.NoError(t, r.SetRef(ctx, prefix+"copy", "", third))
	require.NoError(t, r.SetRef(ctx, ref, third, ""))
	_, err = r.Resolve(ref)
	require.ErrorIs(t, err, ErrNotFound)
}

func TestHasDoesNotFetch(t *testing.T) {
	t.Parallel()
	origin := filesRepo(t)
	r := open(t, clone(t, origin, "--no-local", "--filter=blob:none", "--no-checkout"), "")
	before := r.listing()
	for _, h := range []string{r.git("rev-parse", "HEAD:README"), gittest.Commit(t, origin, "later", "x")} {
		has, err := r.Has(Hash(h))
		require.NoError(t, err)
		require.False(t, has)
	}
	has, err := r.Has(Hash(r.git("rev-parse", "HEAD^{tree}")))
	require.NoError(t, err)
	require.True(t, has)
	require.Equal(t, before, r.listing())
}

func TestWorktreesShareStateAndOutliveRemoval(t *testing.T) {
	eachBackend(t, func(t *testing.T, r repo) {
		side := open(t, addWorktree(t, r.dir), r.Backend())
		side.update(put("a", "1"))
		require.Equal(t, "1", r.read("a"))
		r.git("worktree", "remove", side.dir)
		side.update(put("a", "2"))
		require.Equal(t, "2", r.read("a"))
	})
}
