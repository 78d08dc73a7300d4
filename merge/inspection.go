package merge

import (
	"context"
	"fmt"
	"path"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/worktree"
)

// inspection is what a checkout holds at the paths that a move changes. Git status cannot tell: it overlooks ignored
// files and those marked assume-unchanged or skip-worktree.
type inspection struct {
	files    []file
	unmerged []string
	// stale means that the index's cached state of one of the files is out of date.
	stale bool
}

// file is the state of one changed path.
type file struct {
	gitcmd.Change
	staged gitcmd.Entry
	// isFrom and isTo say which side of the change is on disk. A side without a file matches where none is.
	isFrom, isTo bool
	// absent means that no file is on disk, and sparse that none is meant to be.
	absent, sparse bool
	// clashes are other files, on disk or staged, that writing this one would displace.
	clashes []string
}

// indexed is a path's row in the index.
type indexed struct {
	entry gitcmd.Entry
	// tag is "H" for an ordinary file, "S" for skip-worktree, and lower case for assume-unchanged.
	tag string
}

// readCheckout finds out what a checkout holds at the changed paths.
func readCheckout(ctx context.Context, info worktree.Info, changes []gitcmd.Change) (inspection, error) {
	var found inspection
	if len(changes) == 0 {
		return found, nil
	}
	index, err := found.readIndex(ctx, inCheckout(info), changes)
	if err != nil {
		return found, fmt.Errorf("inspect %q: %w", info.Path, err)
	}
	if info.Missing {
		for i := range found.files {
			found.files[i].absent, found.files[i].sparse = true, true
		}
		return found, nil
	}
	if err := found.readDisk(ctx, info.Path, changes, index); err != nil {
		return found, fmt.Errorf("inspect %q: %w", info.Path, err)
	}
	return found, nil
}

// readIndex fills in what is staged, and returns the rows of the changed paths.
func (s *inspection) readIndex(
	ctx context.Context, git gitcmd.Git, changes []gitcmd.Change,
) (map[string]indexed, error) {
	rows, err := git.Fields(ctx, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return nil, err
	}
	s.files = make([]file, len(changes))
	byPath, below := make(map[string]*file, len(changes)), map[string]*file{}
	for i, c := range changes {
		s.files[i].Change = c
		byPath[c.Path] = &s.files[i]
		for dir := path.Dir(c.Path); c.To != "" && dir != "."; dir = path.Dir(dir) {
			below[dir] = &s.files[i]
		}
	}
	index := make(map[string]indexed, len(changes))
	for _, row := range rows {
		meta, name, _ := strings.Cut(row, "\t") // <tag> <mode> <id> <stage>
		if !strings.HasSuffix(meta, " 0") {
			s.unmerged = append(s.unmerged, name)
		} else if f := byPath[name]; f != nil {
			f.staged = gitcmd.Entry(meta[2 : len(meta)-2])
			index[name] = indexed{entry: f.staged, tag: meta[:1]}
		} else if f := below[name]; f != nil {
			f.clashes = append(f.clashes, name)
		} else {
			for end := strings.LastIndexByte(name, '/'); end > 0; end = strings.LastIndexByte(name[:end], '/') {
				if f := byPath[name[:end]]; f != nil && f.To != "" {
					f.clashes = append(f.clashes, name)
				}
			}
		}
	}
	return index, nil
}

// readDisk fills in what is on disk. It reads only those files that the index cannot vouch for.
func (s *inspection) readDisk(
	ctx context.Context, root string, changes []gitcmd.Change, index map[string]indexed,
) error {
	touched, err := statDirty(ctx, root, changes)
	if err != nil {
		return err
	}
	d := newDisk(root, changes)
	var doubtful []gitcmd.Change
	for i := range s.files {
		f := &s.files[i]
		present, err := d.probe(f)
		if err != nil {
			return err
		}
		switch row := index[f.Path]; {
		case f.isFrom || f.isTo: // a submodule
		case !present:
			f.absent, f.sparse = true, strings.EqualFold(row.tag, "S")
			f.isFrom, f.isTo = f.From == "" || f.From.IsSubmodule(), f.To == ""
		case row.tag == "H" && !touched[f.Path]:
			f.isFrom, f.isTo = row.entry == f.From, row.entry == f.To
		default:
			doubtful = append(doubtful, f.Change)
		}
	}
	s.stale = len(doubtful) > 0
	if !s.stale {
		return nil
	}
	isTo, err := matching(ctx, root, doubtful)
	if err != nil {
		return err
	}
	isFrom, err := matching(ctx, root, reversed(doubtful))
	for i := range s.files {
		f := &s.files[i]
		f.isFrom, f.isTo = f.isFrom || isFrom[f.Path], f.isTo || isTo[f.Path]
	}
	return err
}

// statDirty returns the tracked files whose size or time differs from what the index cached.
func statDirty(ctx context.Context, root string, changes []gitcmd.Change) (map[string]bool, error) {
	args := []string{"diff-files", "-z", "--name-only", "--ignore-submodules=all", "--"}
	if len(changes) <= 64 { // beyond that, matching the names costs more than looking at every file
		for _, c := range changes {
			args = append(args, c.Path)
		}
	}
	names, err := gitcmd.In(root).WithEnv("GIT_LITERAL_PATHSPECS=1").Fields(ctx, args...)
	dirty := make(map[string]bool, len(names))
	for _, name := range names {
		dirty[name] = true
	}
	return dirty, err
}

// matching returns the paths at which the file on disk is the change's result, with git's filters and modes applied.
func matching(ctx context.Context, root string, changes []gitcmd.Change) (map[string]bool, error) {
	var wanted []gitcmd.Change
	for _, c := range changes {
		if c.To != "" {
			wanted = append(wanted, c)
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	git, remove, err := gitcmd.In(root).WithTempIndex()
	if err != nil {
		return nil, err
	}
	defer remove()
	if err := stage(ctx, git, wanted); err != nil {
		return nil, err
	}
	differing, err := git.Fields(ctx, "ls-files", "-z", "--modified")
	same := pathSet(wanted)
	for _, name := range differing {
		delete(same, name)
	}
	return same, err
}
