package merge

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"lodestar/internal/gitcmd"
)

// disk looks at the changed paths of a checkout without following links.
type disk struct {
	root    string
	changed map[string]bool
	// deleted maps the lower-cased names of files that go to their real names.
	deleted map[string]string
	// blockers caches blocker.
	blockers map[string]string
}

func newDisk(root string, changes []gitcmd.Change) disk {
	d := disk{root: root, changed: pathSet(changes), deleted: map[string]string{}, blockers: map[string]string{".": ""}}
	for _, c := range changes {
		if c.To == "" {
			d.deleted[strings.ToLower(c.Path)] = c.Path
		}
	}
	return d
}

func (d disk) lstat(name string) (fs.FileInfo, error) { return os.Lstat(filepath.Join(d.root, name)) }

// blocker returns the first component of dir that is a file or a link, or "".
func (d disk) blocker(dir string) string {
	found, known := d.blockers[dir]
	if !known {
		found = d.blocker(path.Dir(dir))
		if found == "" {
			if stat, err := d.lstat(dir); err == nil && !stat.IsDir() {
				found = dir
			}
		}
		d.blockers[dir] = found
	}
	return found
}

// probe says whether a file or link is at f's path, and notes what else is in its way. Paths that the move changes
// are no clash, since each is judged by itself.
func (d disk) probe(f *file) (present bool, err error) {
	if blocker := d.blocker(path.Dir(f.Path)); blocker != "" {
		if f.To != "" && !d.changed[blocker] {
			f.clashes = append(f.clashes, blocker)
		}
		return false, nil
	}
	stat, err := d.lstat(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if !stat.IsDir() {
		// Where the file system ignores case, the new name of a renamed file finds the old one.
		if old, ok := d.deleted[strings.ToLower(f.Path)]; ok && f.From == "" {
			other, _ := d.lstat(old)
			return other == nil || !os.SameFile(stat, other), nil
		}
		return true, nil
	}
	// Git leaves a submodule's own checkout alone, unless a file takes its place.
	f.isFrom, f.isTo = f.From.IsSubmodule(), f.To.IsSubmodule() || f.From.IsSubmodule() && f.To == ""
	if f.To == "" || f.To.IsSubmodule() {
		return false, nil
	}
	return false, fs.WalkDir(os.DirFS(d.root), f.Path, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || d.changed[name] || entry.IsDir() && entry.Name() != ".git" {
			return err
		}
		f.clashes = append(f.clashes, name)
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}
