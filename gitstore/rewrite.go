package gitstore

import (
	"context"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"lodestar/gitstore/internal/odb"
)

// Rewrite says what RewriteWithout leaves out of a history, and what it puts there instead.
type Rewrite struct {
	Lost []Lost
	// Parents maps a lost commit to the one that takes its place. Without one, history starts after it.
	Parents map[Hash]Hash
	// Files maps a lost blob to the content that takes its place where the commit before has no such file.
	Files map[Hash][]byte
}

// RewriteWithout stores a copy of tip's history that refers to no lost object, and returns its tip, which is empty if
// no commit is left. Git can neither push nor collect a history that does. It moves no ref.
//
// A lost file or directory becomes what it was in the commit before, or else is left out. Commits keep their authors,
// times and messages, and those from before the loss stay as they are.
func (s *Store) RewriteWithout(ctx context.Context, tip Hash, r Rewrite) (Hash, error) {
	shallow, err := s.shallow()
	if err != nil {
		return "", err
	}
	w := rewriter{
		Store: s, Rewrite: r, boundary: shallow,
		lost: map[Hash]bool{}, commits: map[Hash]Commit{}, copies: map[odb.ID]odb.ID{}, made: map[odb.ID]odb.Object{},
	}
	for _, l := range r.Lost {
		w.lost[l.Hash] = true
	}
	rewritten, err := w.copyCommit(tip)
	if err != nil {
		return "", err
	}
	if err := s.backend.write(ctx, slices.Collect(maps.Values(w.made))); err != nil {
		return "", writeError("write history", err)
	}
	return rewritten.Hash, nil
}

type rewriter struct {
	*Store
	Rewrite
	lost, boundary map[Hash]bool
	// commits and copies map the commits and trees that were visited to what became of them.
	commits map[Hash]Commit
	copies  map[odb.ID]odb.ID
	made    map[odb.ID]odb.Object
}

func (w *rewriter) add(kind plumbing.ObjectType, data []byte) odb.ID {
	o := w.format.NewObject(kind, data)
	w.made[o.ID] = o
	return o.ID
}

// copyCommit returns what takes a commit's place, which is the zero Commit for nothing.
func (w *rewriter) copyCommit(h Hash) (Commit, error) {
	if done, ok := w.commits[h]; ok || h == "" {
		return done, nil
	}
	if w.lost[h] {
		return w.copyCommit(w.Parents[h])
	}
	c, err := w.graftedCommit(h, w.boundary, ErrCorrupt)
	if err != nil {
		return Commit{}, err
	}
	var parents []Hash
	var before odb.ID
	for _, old := range c.Parents {
		parent, err := w.copyCommit(old)
		if err != nil {
			return Commit{}, err
		}
		if parent.Hash == "" || slices.Contains(parents, parent.Hash) {
			continue
		}
		if len(parents) == 0 {
			before = w.parsed(parent.Tree)
		}
		parents = append(parents, parent.Hash)
	}
	root, err := w.copyTree(w.parsed(c.Tree), before)
	if err != nil {
		return Commit{}, err
	}
	if root == "" {
		c = Commit{}
	} else if hashOf(root) != c.Tree || !slices.Equal(parents, c.Parents) {
		ids := make([]odb.ID, len(parents))
		for i, parent := range parents {
			ids[i] = w.parsed(parent)
		}
		id := w.add(plumbing.CommitObject, encodeCommit(root, ids, c.Author, c.Time, c.Message))
		c = Commit{Hash: hashOf(id), Tree: hashOf(root)}
	}
	w.commits[h] = c
	return c, nil
}

// parsed converts a hash that came from an object, and so is well formed.
func (w *rewriter) parsed(h Hash) odb.ID {
	id, _ := w.format.Parse(string(h))
	return id
}

// entriesOf reads a tree that is stored or has just been made.
func (w *rewriter) entriesOf(id odb.ID) (tree, error) {
	if o, ok := w.made[id]; ok {
		return parseTree(o.Data, w.format)
	}
	return w.tree(id)
}

// copyTree returns what takes the place of a tree, given the one that the commit before has at its path.
func (w *rewriter) copyTree(id, before odb.ID) (odb.ID, error) {
	if w.lost[hashOf(id)] {
		return before, nil
	}
	if done, ok := w.copies[id]; ok {
		return done, nil
	}
	entries, err := w.entriesOf(id)
	if err != nil {
		return "", err
	}
	earlier, err := w.entriesOf(before)
	if err != nil {
		return "", err
	}
	var kept tree
	for _, e := range entries {
		was, _ := earlier.find(e.name)
		if was.isDir() != e.isDir() {
			was = treeEntry{}
		}
		if !e.isDir() {
			e.id = w.copyFile(e.id, was.id)
		} else if e.id != was.id {
			e.id, err = w.copyTree(e.id, was.id)
		}
		if err != nil {
			return "", err
		}
		if e.id != "" {
			kept = append(kept, e)
		}
	}
	switch {
	case slices.Equal(kept, entries):
		w.copies[id] = id
	case len(kept) == 0:
		w.copies[id] = ""
	default:
		w.copies[id] = w.add(plumbing.TreeObject, kept.encode())
	}
	return w.copies[id], nil
}

func (w *rewriter) copyFile(id, before odb.ID) odb.ID {
	if !w.lost[hashOf(id)] {
		return id
	}
	if data, ok := w.Files[hashOf(id)]; ok && before == "" {
		return w.add(plumbing.BlobObject, data)
	}
	return before
}
