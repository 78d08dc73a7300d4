package gitstore

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"lodestar/gitstore/internal/odb"
)

// tree is a decoded tree object, in git's order. It is shared through the cache, and never changed.
type tree []treeEntry

type treeEntry struct {
	name string
	id   odb.ID
	mode filemode.FileMode
}

func (e treeEntry) isDir() bool { return e.mode == filemode.Dir }

// compareEntries is git's order, in which a directory's name ends with a slash.
func compareEntries(a, b treeEntry) int {
	n := min(len(a.name), len(b.name))
	if c := strings.Compare(a.name[:n], b.name[:n]); c != 0 {
		return c
	}
	return cmp.Compare(a.byteAt(n), b.byteAt(n))
}

func (e treeEntry) byteAt(i int) byte {
	switch {
	case i < len(e.name):
		return e.name[i]
	case e.isDir():
		return '/'
	}
	return 0
}

func (t tree) find(name string) (treeEntry, bool) {
	for _, mode := range [...]filemode.FileMode{filemode.Dir, filemode.Regular} {
		if i, ok := slices.BinarySearchFunc(t, treeEntry{name: name, mode: mode}, compareEntries); ok {
			return t[i], true
		}
	}
	return treeEntry{}, false
}

// tree reads a tree. The empty id has no entries.
func (s *Store) tree(id odb.ID) (tree, error) {
	if t, ok := s.trees.Get(id); ok || id == "" {
		return t, nil
	}
	data, err := s.object(id, plumbing.TreeObject, ErrCorrupt)
	if err != nil {
		return nil, err
	}
	t, err := parseTree(data, s.format)
	if err != nil {
		return nil, fmt.Errorf("read tree %s: %w", id, err)
	}
	// The id is cloned so that the key does not keep the whole parent tree alive.
	s.trees.Put(odb.ID(strings.Clone(string(id))), t, len(data)+cap(t)*int(unsafe.Sizeof(treeEntry{})))
	return t, nil
}

// parseTree slices names and ids from one string. Trees can come from a remote, so it refuses names that would lead
// out of a directory, and disorder, which would hide entries from find.
func parseTree(data []byte, format odb.Format) (tree, error) {
	const shortestHead = len("40000 ab\x00")
	t := make(tree, 0, len(data)/(shortestHead+int(format))+1)
	for rest := string(data); rest != ""; {
		head, tail, _ := strings.Cut(rest, "\x00")
		digits, name, _ := strings.Cut(head, " ")
		mode, err := strconv.ParseUint(digits, 8, 32)
		badName := name == "" || name == "." || name == ".." || strings.Contains(name, "/")
		if err != nil || len(tail) < int(format) || badName {
			return nil, fmt.Errorf("%w: bad entry %.80q", ErrCorrupt, head)
		}
		e := treeEntry{name: name, id: odb.ID(tail[:format]), mode: filemode.FileMode(mode)}
		if len(t) > 0 && compareEntries(t[len(t)-1], e) >= 0 {
			return nil, fmt.Errorf("%w: entry %.80q is out of order", ErrCorrupt, name)
		}
		t = append(t, e)
		rest = tail[format:]
	}
	return t, nil
}

func (t tree) encode() []byte {
	size := 0
	for _, e := range t {
		size += len("100644 \x00") + len(e.name) + len(e.id)
	}
	data := make([]byte, 0, size)
	for _, e := range t {
		data = strconv.AppendUint(data, uint64(e.mode), 8)
		data = append(data, ' ')
		data = append(data, e.name...)
		data = append(data, 0)
		data = append(data, e.id...)
	}
	return data
}
