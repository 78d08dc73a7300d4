package state

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/state/record"
)

// rebuildDir looks for the entries of a lost tree. Each is also in the directory's version before or after it, or else
// dangles, since only the lost tree referred to it. It tries the likeliest combinations until one has the tree's id.
func (s *Store) rebuildDir(ctx context.Context, ref string, l gitstore.Lost) (bool, error) {
	earlier, later, err := s.versionsAround(ref, l)
	if err != nil {
		return false, err
	}
	placed, loose, err := s.danglingEntries(ctx, ref, l.Path)
	if err != nil {
		return false, err
	}
	expected, err := s.expectedEntries(l)
	if err != nil {
		return false, err
	}
	for _, versions := range [][]gitstore.Entry{slices.Concat(earlier, later), slices.Concat(later, earlier)} {
		search := entrySearch{
			options: map[string][]gitstore.Entry{},
			try:     func(entries []gitstore.Entry) (bool, error) { return s.Git.RestoreTree(ctx, l.Hash, entries) },
		}
		known := slices.Concat(placed, versions, expected)
		for _, e := range known {
			search.offer(e)
			if id, isRecord := strings.CutSuffix(e.Name, ".yaml"); isRecord && l.Path != "" {
				search.offer(gitstore.Entry{Name: id + ".txt"})
			}
		}
		search.offerEverywhere(loose)
		if found, err := search.run(); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// versionsAround lists a lost directory as it was just before and just after. Either may be empty.
func (s *Store) versionsAround(ref string, l gitstore.Lost) (earlier, later []gitstore.Entry, _ error) {
	tip, err := s.Tip(ref)
	if err != nil && !errors.Is(err, gitstore.ErrCorrupt) {
		return nil, nil, err
	}
	passed := false
	for commit, err := range s.Git.Log(tip, "") {
		if err != nil {
			break // history ends where it cannot be read
		}
		snapshot, err := s.Git.At(commit.Hash)
		if err != nil {
			return nil, nil, err
		}
		passed = passed || commit.Hash == l.Commit
		entries, err := snapshot.List(l.Path)
		switch {
		case errors.Is(err, gitstore.ErrCorrupt):
		case err != nil:
			return nil, nil, err
		case passed:
			return entries, later, nil
		default:
			later = entries
		}
	}
	return nil, later, nil
}

// expectedEntries returns what the stored format, and the rest of the commit, suggest that a lost directory holds. An
// entry without a hash is only a name.
func (s *Store) expectedEntries(l gitstore.Lost) ([]gitstore.Entry, error) {
	if l.Path == "" {
		entries := []gitstore.Entry{{Name: formatFile, Hash: s.Git.BlobHash(formatContent())}}
		for _, name := range []string{
			configFile, documentFile, tasksDir, threadsDir, handoffsDir, verdictsDir, grantsDir, passedDir, flowsDir,
			usageDir, activeDir, inboxDir, textsDir, ackedDir, seenDir,
		} {
			entries = append(entries, gitstore.Entry{Name: name})
		}
		return entries, nil
	}
	snapshot, err := s.Git.At(l.Commit)
	if err != nil {
		return nil, err
	}
	// Directories of one shard hold the same tasks or messages.
	top, rest, _ := strings.Cut(l.Path, "/")
	twin := tasksDir
	switch top {
	case inboxDir:
		twin = ackedDir
	case ackedDir, textsDir:
		twin = inboxDir
	}
	entries, err := snapshot.List(path.Join(twin, rest))
	if err != nil && !errors.Is(err, gitstore.ErrCorrupt) {
		return nil, err
	}
	if top == inboxDir || top == ackedDir {
		return entries, nil
	}
	names := []gitstore.Entry{{Name: "plan"}}
	for _, e := range entries {
		if id, isRecord := strings.CutSuffix(e.Name, ".yaml"); isRecord {
			names = append(names, gitstore.Entry{Name: id}, gitstore.Entry{Name: id + ".txt"})
		}
	}
	return names, nil
}

// danglingEntries returns the dangling files and directories: those whose content tells their name in dir, and,
// without names, the others.
func (s *Store) danglingEntries(ctx context.Context, ref, dir string) (placed, loose []gitstore.Entry, _ error) {
	dangling, err := s.Git.FindDangling(ctx)
	if err != nil {
		return nil, nil, err
	}
	// The repository's own dangling objects can be many, and the latest are likeliest to be the state's.
	slices.SortStableFunc(dangling, func(a, b gitstore.Dangling) int { return b.Written.Compare(a.Written) })
	for _, d := range dangling {
		e := gitstore.Entry{Hash: d.Hash, Dir: d.Kind == gitstore.KindTree}
		switch d.Kind {
		case gitstore.KindTree:
			e.Name, err = s.nameOfTree(dir, d.Hash)
		case gitstore.KindBlob:
			e.Name, err = s.nameOfBlob(ref, dir, d.Hash)
		default:
			continue
		}
		switch {
		case errors.Is(err, gitstore.ErrCorrupt):
		case err != nil:
			return nil, nil, err
		case e.Name != "":
			placed = append(placed, e)
		default:
			loose = append(loose, e)
		}
	}
	return placed, loose, nil
}

// nameOfTree returns the name that a tree has as a shard of dir, or "" if dir has no shards.
func (s *Store) nameOfTree(dir string, h gitstore.Hash) (string, error) {
	if dir == "" || strings.Contains(dir, "/") {
		return "", nil
	}
	snapshot, err := s.Git.AtTree(h)
	if err != nil {
		return "", err
	}
	entries, err := snapshot.List("")
	if err != nil || len(entries) == 0 {
		return "", err
	}
	last := entries[len(entries)-1].Name // the first may be the index
	id := strings.TrimSuffix(strings.TrimSuffix(last, ".yaml"), ".txt")
	return path.Base(shardDir(dir, shardOf(id))), nil
}

// nameOfBlob returns the name that an index or a record has in dir, or "" for other content.
func (s *Store) nameOfBlob(ref, dir string, h gitstore.Hash) (string, error) {
	data, err := s.Git.ReadBlob(h)
	if err != nil || len(data) == 0 || len(data) > maxBodyBytes {
		return "", err
	}
	if data[0] == 0 && dir == "" {
		return summaryFile, nil
	}
	if data[0] == 0 {
		return path.Base(shardFile), nil
	}
	id := recordID(data)
	switch {
	case id == "":
		return "", nil
	case dir == "":
		return mainRecord(ref)
	default:
		return id + ".yaml", nil
	}
}

// recordID returns the id that a record states, or "" if data is no such record.
func recordID(data []byte) string {
	var note struct {
		ID string `yaml:"id"`
	}
	if _, err := record.Decode(data, &note); err != nil {
		return ""
	}
	return note.ID
}
