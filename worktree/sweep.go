package worktree

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// sweeper deletes what a new checkout would not have. Git clean would pass over sockets and pipes, a .git in a tracked
// directory, the content of submodules, and changed permissions.
type sweeper struct {
	top                    string
	written, ignored, dirs map[string]bool
	// plain and executable are the permissions that git gives to a new file. A directory gets the latter.
	plain, executable fs.FileMode
}

// sweep deletes everything in the checkout at top but the files that git has written and the ignored paths given.
func sweep(top string, written, ignored []string) error {
	fresh, err := os.Lstat(filepath.Join(top, ".git"))
	if err != nil {
		return err
	}
	plain := fresh.Mode().Perm()
	s := sweeper{top: top, dirs: map[string]bool{}, plain: plain, executable: plain | plain&0o444>>2}
	s.written = s.admit(written)
	s.ignored = s.admit(ignored)
	s.ignored[".git"] = true
	for level := []string{""}; len(level) > 0; {
		level, err = s.visitAll(level)
		if err != nil {
			return err
		}
	}
	return nil
}

// visitAll sweeps directories, several at once, and returns those that remain directly inside them.
func (s *sweeper) visitAll(dirs []string) ([]string, error) {
	workers := min(runtime.GOMAXPROCS(0), len(dirs))
	inner := make([][]string, len(dirs))
	scans := make([]func() error, workers)
	for worker := range workers {
		scans[worker] = func() (err error) {
			for i := worker; i < len(dirs) && err == nil; i += workers {
				inner[i], err = s.visit(dirs[i])
			}
			return err
		}
	}
	err := together(scans...)
	return slices.Concat(inner...), err
}

// admit returns the paths as a set, and notes the directories that lead to them.
func (s *sweeper) admit(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		name = strings.TrimSuffix(name, "/")
		set[name] = true
		for dir := path.Dir(name); dir != "." && !s.dirs[dir]; dir = path.Dir(dir) {
			s.dirs[dir] = true
		}
	}
	return set
}

// visit sweeps a directory, whose name is empty or ends in a slash. It returns the directories that remain in it, and
// follows no link.
func (s *sweeper) visit(prefix string) (inner []string, err error) {
	dir, err := os.Open(filepath.Join(s.top, prefix))
	if err != nil {
		return nil, err
	}
	entries, err := dir.Readdir(0)
	_ = dir.Close() // only read
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name := prefix + entry.Name()
		switch {
		case s.ignored[name], s.written[name] && s.isAsWritten(entry.Mode()):
		case s.dirs[name] && entry.IsDir() && entry.Mode().Perm() == s.executable:
			inner = append(inner, name+"/")
		default:
			err = removeTree(filepath.Join(s.top, name))
		}
		if err != nil {
			return nil, err
		}
	}
	return inner, nil
}

func (s *sweeper) isAsWritten(mode fs.FileMode) bool {
	return mode == s.plain || mode == s.executable || mode.Type() == fs.ModeSymlink
}
