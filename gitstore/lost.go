package gitstore

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"lodestar/gitstore/internal/odb"
	"lodestar/internal/gitcmd"
)

// Kind is the type of an object, by git's name for it.
type Kind string

// The kinds of object in a history.
const (
	KindCommit Kind = "commit"
	KindTree   Kind = "tree"
	KindBlob   Kind = "blob"
)

// Lost is an object that a history refers to, and that is missing or cannot be decoded.
type Lost struct {
	Hash Hash
	Kind Kind
	// Commit has the object at Path, or as a parent. It is empty if the object is a tip.
	Commit Hash
	Path   string
}

// FindLost reads every object in the histories of the tips, and returns those that it cannot read.
func (s *Store) FindLost(tips ...Hash) ([]Lost, error) {
	shallow, err := s.shallow()
	if err != nil {
		return nil, err
	}
	var todo, lost []Lost
	seen := map[odb.ID]bool{}
	for _, tip := range tips {
		todo = append(todo, Lost{Hash: tip, Kind: KindCommit})
	}
	for len(todo) > 0 {
		next := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		id, err := s.id(next.Hash)
		if err != nil {
			return nil, err
		}
		if id == "" || seen[id] {
			continue
		}
		seen[id] = true
		links, err := s.links(id, next, seen, shallow)
		if errors.Is(err, ErrCorrupt) {
			lost = append(lost, next)
		} else if err != nil {
			return nil, err
		}
		todo = append(todo, links...)
	}
	return lost, nil
}

// links reads an object from the disk, past any cache, and returns the objects that it refers to and are not seen yet.
func (s *Store) links(id odb.ID, at Lost, seen map[odb.ID]bool, shallow map[Hash]bool) ([]Lost, error) {
	var links []Lost
	switch at.Kind {
	case KindCommit:
		c, err := s.graftedCommit(at.Hash, shallow, ErrCorrupt)
		if err != nil {
			return nil, err
		}
		for _, parent := range c.Parents {
			links = append(links, Lost{Hash: parent, Kind: KindCommit, Commit: c.Hash})
		}
		return append(links, Lost{Hash: c.Tree, Kind: KindTree, Commit: c.Hash}), nil
	case KindTree:
		data, err := s.object(id, plumbing.TreeObject, ErrCorrupt)
		if err != nil {
			return nil, err
		}
		entries, err := parseTree(data, s.format)
		for _, e := range entries {
			if seen[e.id] || e.mode == filemode.Submodule {
				continue
			}
			link := Lost{Hash: hashOf(e.id), Kind: KindBlob, Commit: at.Commit, Path: path.Join(at.Path, e.name)}
			if e.isDir() {
				link.Kind = KindTree
			}
			links = append(links, link)
		}
		return links, err
	default:
		_, err := s.object(id, plumbing.BlobObject, ErrCorrupt)
		return nil, err
	}
}

// SetAside moves an object's loose file to "damaged" in LocalDir, if that file cannot be decoded. Git dies on such a
// file, and takes it for a reason not to store a sound copy.
func (s *Store) SetAside(h Hash) error {
	id, err := s.id(h)
	if err != nil || id == "" {
		return err
	}
	if damage := odb.CheckLoose(s.objectDir(), id); !errors.Is(damage, ErrCorrupt) {
		return nil
	}
	dir := filepath.Join(s.LocalDir(), "damaged")
	err = s.policy.Begin().InDir(dir, func() error {
		return os.Rename(odb.LoosePath(s.objectDir(), id), filepath.Join(dir, string(h)))
	})
	return writeError("set aside object "+string(h), err)
}

// BlobHash returns the id that a blob with this content has. It stores nothing.
func (s *Store) BlobHash(data []byte) Hash {
	return hashOf(s.format.NewObject(plumbing.BlobObject, data).ID)
}

// RestoreBlob stores data if it is the content of the lost blob h, and reports whether it is.
func (s *Store) RestoreBlob(ctx context.Context, h Hash, data []byte) (bool, error) {
	return s.restore(ctx, h, s.format.NewObject(plumbing.BlobObject, data))
}

// RestoreTree stores the entries, in any order, if they are those of the lost tree h, and reports whether they are.
func (s *Store) RestoreTree(ctx context.Context, h Hash, entries []Entry) (bool, error) {
	t := make(tree, len(entries))
	for i, e := range entries {
		id, err := s.id(e.Hash)
		if err != nil {
			return false, err
		}
		t[i] = treeEntry{name: e.Name, id: id, mode: filemode.Regular}
		if e.Dir {
			t[i].mode = filemode.Dir
		}
	}
	slices.SortFunc(t, compareEntries)
	return s.restore(ctx, h, s.format.NewObject(plumbing.TreeObject, t.encode()))
}

func (s *Store) restore(ctx context.Context, h Hash, o odb.Object) (bool, error) {
	if hashOf(o.ID) != h {
		return false, nil
	}
	return true, writeError("restore object "+string(h), s.backend.write(ctx, []odb.Object{o}))
}

// Dangling is an object that nothing refers to, such as one that only a lost object did.
type Dangling struct {
	Hash Hash
	Kind Kind
	// Written is when it was stored, or zero if it is in a pack.
	Written time.Time
}

// FindDangling lists the dangling objects. It runs git fsck, which visits the whole repository.
func (s *Store) FindDangling(ctx context.Context) ([]Dangling, error) {
	out, err := s.git(s.commonDir).WithEnv("LC_ALL=C").
		Line(ctx, "fsck", "--connectivity-only", "--dangling", "--no-reflogs", "--no-progress")
	if gitcmd.ExitCode(err) < 0 { // it is expected to complain of what is lost
		return nil, err
	}
	var found []Dangling
	for line := range strings.Lines(out) {
		fields := strings.Fields(line)
		if len(fields) != 3 || fields[0] != "dangling" {
			continue
		}
		d := Dangling{Hash: Hash(fields[2]), Kind: Kind(fields[1])}
		id, err := s.id(d.Hash)
		if err != nil {
			return nil, err
		}
		if info, err := os.Stat(odb.LoosePath(s.objectDir(), id)); err == nil {
			d.Written = info.ModTime()
		}
		found = append(found, d)
	}
	return found, nil
}

// ReadBlob returns a copy of a blob's content, or ErrNotFound.
func (s *Store) ReadBlob(h Hash) ([]byte, error) {
	id, err := s.id(h)
	if err != nil {
		return nil, err
	}
	data, err := s.object(id, plumbing.BlobObject, ErrNotFound)
	return slices.Clone(data), err
}

// AtTree returns a snapshot of a tree that need not belong to any commit.
func (s *Store) AtTree(h Hash) (*Snapshot, error) {
	id, err := s.id(h)
	if err != nil {
		return nil, err
	}
	return &Snapshot{store: s, root: &node{mode: filemode.Dir, stored: id}}, nil
}
