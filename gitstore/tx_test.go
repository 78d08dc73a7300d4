package gitstore

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lodestar/gitstore/internal/odb"
)

// fastRepo does not sync, for tests that write much and break nothing.
func fastRepo(t testing.TB) repo {
	r := open(t, filesRepo(t), "native")
	r.policy.Sync = false
	return r
}

// TestTxMatchesAMap uses names that git orders differently as files and as directories.
func TestTxMatchesAMap(t *testing.T) {
	t.Parallel()
	r := fastRepo(t)
	paths := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a.b", "a0"}), 1, 3),
		func(parts []string) string { return strings.Join(parts, "/") })
	rapid.Check(t, func(t *rapid.T) {
		model, tip := map[string]string{}, Hash("")
		for range 2 {
			before := maps.Clone(model)
			base, err := r.At(tip)
			require.NoError(t, err)
			var root Hash
			tip, err = r.Build(tip, func(tx *Tx) error {
				for range rapid.IntRange(0, 8).Draw(t, "steps") {
					path := paths.Draw(t, "path")
					content := rapid.SampledFrom([]string{"delete", "", "x", "y"}).Draw(t, "content")
					for old := range model {
						if strings.HasPrefix(old+"/", path+"/") && (old != path || content == "delete") {
							tx.Delete(path)
							delete(model, old)
						} else if strings.HasPrefix(path, old+"/") && content != "delete" {
							tx.Delete(old)
							delete(model, old)
						}
					}
					if content != "delete" {
						tx.Put(path, []byte(content))
						model[path] = content
					}
					if rapid.Bool().Draw(t, "look") {
						require.Equal(t, model, contents(t, tx.Snapshot, ""))
					}
				}
				changes, err := Diff(base, "", tx.Snapshot, "")
				require.NoError(t, err)
				require.Equal(t, changesBetween(before, model), changes)
				root, err = tx.Hash("")
				return err
			})
			require.NoError(t, err)
			require.Equal(t, maps.Equal(before, model), tip == base.Commit())
			after, err := r.At(tip)
			require.NoError(t, err)
			require.Equal(t, model, contents(t, after, ""))
			stored, err := after.Hash("")
			require.NoError(t, err)
			require.Equal(t, root, stored)
			changes, err := Diff(after, "", base, "")
			require.NoError(t, err)
			require.Equal(t, changesBetween(model, before), changes)
		}
	})
}

func contents(t require.TestingT, v *Snapshot, dir string) map[string]string {
	files := map[string]string{}
	entries, err := v.List(dir)
	require.NoError(t, err)
	require.True(t, dir == "" || len(entries) > 0, "empty directory %s", dir)
	for _, e := range entries {
		h, err := v.Hash(dir + e.Name)
		require.NoError(t, err)
		require.Equal(t, e.Hash, h)
		data, err := v.Read(dir + e.Name)
		if e.Dir {
			require.ErrorIs(t, err, ErrNotFound)
			maps.Copy(files, contents(t, v, dir+e.Name+"/"))
			continue
		}
		require.NoError(t, err)
		files[dir+e.Name] = string(data)
	}
	return files
}

func changesBetween(from, to map[string]string) (changes []Change) {
	hash := func(files map[string]string, path string) Hash {
		if content, ok := files[path]; ok {
			return hashOf(odb.SHA1.NewObject(plumbing.BlobObject, []byte(content)).ID)
		}
		return ""
	}
	all := maps.Clone(from)
	maps.Copy(all, to)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if c := (Change{path, hash(from, path), hash(to, path)}); c.Old != c.New {
			changes = append(changes, c)
		}
	}
	return changes
}

func TestDiffOfTwoDirectories(t *testing.T) {
	t.Parallel()
	r := fastRepo(t)
	v, err := r.At(r.update(put("inbox/1/a", "a", "inbox/2/b", "b", "acked/1/a", "a")))
	require.NoError(t, err)
	changes, err := Diff(v, "acked", v, "inbox")
	require.NoError(t, err)
	require.Equal(t, changesBetween(map[string]string{}, map[string]string{"2/b": "b"}), changes)
	changes, err = Diff(v, "missing", v, "inbox/1/a")
	require.NoError(t, err)
	require.Empty(t, changes)
}

func TestBadPathsFailTheUpdate(t *testing.T) {
	t.Parallel()
	r := fastRepo(t)
	tip := r.update(put("file", "", "dir/file", ""))
	for _, path := range []string{
		"", "/a", "a/", "a//b", ".", "a/../b", "a\x00", `a\b`, ".git", "a/.GIT/b", ".git. ", "git~1", ".g\u200cit",
		".git::$DATA", ".gitmodules", "gi7eba~1", ".gitattributes/a", "file/a", "dir", strings.Repeat("x", 5000),
	} {
		_, err := r.Update(t.Context(), ref, put("fine", "", path, ""))
		require.Error(t, err, "%q", path)
	}
	require.Equal(t, string(tip), r.git("rev-parse", ref))
	r.update(put(".index", "", ".gitx", "", "a~1", "", "...", ""))
}

func TestDataIsNotShared(t *testing.T) {
	t.Parallel()
	r := fastRepo(t)
	r.update(func(tx *Tx) error {
		data := []byte("abc")
		tx.Put("a", data)
		data[0] = 'x'
		data, err := tx.Read("a")
		data[1] = 'x'
		return err
	})
	require.Equal(t, "abc", r.read("a"))
}

func FuzzParseTree(f *testing.F) {
	id := strings.Repeat("i", 20)
	f.Add([]byte("100644 a.b\x00" + id + "40000 a\x00" + id))
	f.Add([]byte("40000 ..\x00" + id))
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, err := parseTree(data, odb.SHA1)
		if err != nil {
			require.ErrorIs(t, err, ErrCorrupt)
			return
		}
		again, err := parseTree(parsed.encode(), odb.SHA1)
		require.NoError(t, err)
		require.Equal(t, parsed, again)
		for _, e := range parsed {
			_, found := parsed.find(e.name)
			require.True(t, found)
		}
	})
}

func FuzzCommit(f *testing.F) {
	id := odb.ID(strings.Repeat("i", 20))
	f.Add("ada", string(encodeCommit(id, []odb.ID{id}, "ada", epoch, "subject")))
	f.Add("a> 1 +0000\nparent "+id.String(), "\n\n")
	f.Fuzz(func(t *testing.T, author, text string) {
		if _, err := parseCommit(text, odb.SHA1); err != nil {
			require.ErrorIs(t, err, ErrCorrupt)
		}
		c, err := parseCommit(string(encodeCommit(id, nil, author, epoch, text)), odb.SHA1)
		require.NoError(t, err)
		require.Equal(t, Commit{Tree: hashOf(id), Author: c.Author, Time: epoch, Message: c.Message}, c)
	})
}
