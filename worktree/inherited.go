package worktree

import (
	"os"
	"path"
	"path/filepath"
	"time"
)

// inheritedFile, in a worktree's git directory, names the ignored paths that came from a spare. A directory ends in a
// slash. Its own time says when they came.
const inheritedFile = "lodestar-inherited"

// HasInherited reports whether the worktree whose top is dir was given ignored files of an earlier checkout.
func HasInherited(dir string) bool { return exists(filepath.Join(gitDirOf(dir), inheritedFile)) }

// inheritance is what earlier work left in a checkout. It would pass for new work once it is no longer ignored.
type inheritance struct {
	top   string
	paths map[string]bool
	since time.Time
}

func readInheritance(top string) (inheritance, error) {
	gitDir := gitDirOf(top)
	names, err := readFields(gitDir, inheritedFile)
	if err != nil || len(names) == 0 {
		return inheritance{}, err
	}
	record, err := os.Stat(filepath.Join(gitDir, inheritedFile))
	if err != nil {
		return inheritance{}, err
	}
	in := inheritance{top: top, paths: map[string]bool{}, since: record.ModTime()}
	for _, name := range names {
		in.paths[path.Clean(name)] = true
	}
	return in, nil
}

// has reports whether a file came with the spare, and has not been written, moved or replaced since.
func (in inheritance) has(name string) bool {
	for at := name; at != "." && len(in.paths) > 0; at = path.Dir(at) {
		if in.paths[at] {
			changed, isFile := changeTime(filepath.Join(in.top, name))
			return isFile && changed.Before(in.since)
		}
	}
	return false
}
