package gitstore

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"lodestar/gitstore/internal/odb"
)

// Tx is a commit in the making, valid inside the function that it is passed to and for one goroutine at a time.
//
// Read, List, Hash and Diff see its pending writes. Commit returns the commit that it started from, or "" if there is
// none. A write that cannot be made fails the whole transaction once the function returns.
type Tx struct {
	*Snapshot
	author, message string
	at              time.Time
	merged          []odb.ID
	err             error
}

// Put sets a file's content to a copy of data, making its directories.
//
// The transaction fails if a directory is at path or a file is in the place of one of its directories, and if a part of
// path is empty, ".", "..", holds a backslash or NUL, or spells .git, .gitmodules or .gitattributes.
func (t *Tx) Put(path string, data []byte) {
	if t.err == nil {
		t.err = t.put(path, data)
	}
}

func (t *Tx) put(path string, data []byte) error {
	dir, name, err := t.editDir(path)
	if err != nil {
		return err
	}
	old, err := t.store.child(dir, name)
	if err != nil {
		return err
	}
	blob := t.store.format.NewObject(plumbing.BlobObject, append([]byte{}, data...))
	file := &node{mode: filemode.Regular, pending: &blob}
	if old.isDir() {
		id, err := t.store.idOf(old)
		if err != nil {
			return err
		}
		if id != "" {
			return fmt.Errorf("write %q: it is a directory", path)
		}
	} else if old != nil {
		file.stored = old.stored
	}
	dir.edits[name] = file
	return nil
}

// Delete removes a file, or a directory with all in it, if there is one. Directories left empty vanish.
func (t *Tx) Delete(path string) {
	if t.err == nil {
		t.err = t.delete(path)
	}
}

func (t *Tx) delete(path string) error {
	if _, err := splitPath(path); err != nil {
		return err
	}
	if n, err := t.find(path); n == nil {
		return err
	}
	dir, name, err := t.editDir(path)
	if err != nil {
		return err
	}
	dir.edits[name] = nil
	return nil
}

// editDir marks the directories that lead to path as changed, and returns the last of them and the name in it.
func (t *Tx) editDir(path string) (dir *node, name string, _ error) {
	names, err := splitPath(path)
	if err != nil {
		return nil, "", err
	}
	dir = t.root
	for i := 0; ; i++ {
		dir.pending = nil
		if dir.edits == nil {
			dir.edits = map[string]*node{}
		}
		if i == len(names)-1 {
			return dir, names[i], nil
		}
		next, err := t.store.child(dir, names[i])
		switch {
		case err != nil:
			return nil, "", err
		case next == nil:
			next = &node{mode: filemode.Dir}
		case !next.isDir():
			return nil, "", fmt.Errorf("write %q: %q is a file", path, strings.Join(names[:i+1], "/"))
		}
		dir.edits[names[i]] = next
		dir = next
	}
}

// Describe sets the commit's author, time and message. Characters that a commit header cannot hold are left out of the
// author, whose address is always lodestar@localhost. The defaults are "lodestar", the present, and "update".
func (t *Tx) Describe(author string, at time.Time, message string) {
	t.author, t.at, t.message = author, at, message
}

// AddParent makes the commit a merge, which is written even if the tree is unchanged. The transaction fails if there is
// no such commit. A commit that is a parent already is ignored.
func (t *Tx) AddParent(commit Hash) {
	err := t.addParent(commit)
	if err != nil && t.err == nil {
		t.err = fmt.Errorf("add parent: %w", err)
	}
}

func (t *Tx) addParent(commit Hash) error {
	id, err := t.store.id(commit)
	if err != nil {
		return err
	}
	if id == "" || id == t.commit || slices.Contains(t.merged, id) {
		return nil
	}
	if _, err := t.store.commit(id, ErrNotFound); err != nil {
		return err
	}
	t.merged = append(t.merged, id)
	return nil
}

// run calls fn and returns the resulting commit with its new objects. Without a change that is the commit it started
// from, and no objects.
func (t *Tx) run(fn func(*Tx) error) (odb.ID, []odb.Object, error) {
	if err := fn(t); err != nil {
		return "", nil, err
	}
	if t.err != nil {
		return "", nil, t.err
	}
	root, err := t.store.idOf(t.root)
	if err != nil {
		return "", nil, err
	}
	objects := t.root.newObjects(nil, map[odb.ID]bool{})
	if root == "" && (t.commit != "" || len(t.merged) > 0) {
		objects = []odb.Object{t.store.emptyTree()}
		root = objects[0].ID
	}
	if root == t.root.stored && len(t.merged) == 0 {
		return t.commit, nil, nil
	}
	parents := t.merged
	if t.commit != "" {
		parents = slices.Insert(parents, 0, t.commit)
	}
	commit := t.store.format.NewObject(plumbing.CommitObject, encodeCommit(root, parents, t.author, t.at, t.message))
	return commit.ID, append(objects, commit), nil
}
