// Package reffile reads and moves refs in git's "files" format, by git's own locking protocol.
package reffile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"lodestar/gitstore/internal/disk"
	"lodestar/gitstore/internal/odb"
)

// Dir holds the refs that one worktree sees.
type Dir struct {
	// Common is the directory that all worktrees share, and Own is this worktree's.
	Common, Own string
	Format      odb.Format
}

// Ref is a ref and its value. The ID of a damaged ref is empty.
type Ref struct {
	Name string
	ID   odb.ID
}

const maxSymrefDepth = 5

// Valid reports whether name is a full ref name that git allows.
func Valid(name string) bool {
	return strings.HasPrefix(name, "refs/") && (plain(name) || plumbing.ReferenceName(name).Validate() == nil)
}

// plain recognises the usual valid names. The full check runs a regular expression on each part of a name, which is
// most of the cost of listing refs.
func plain(name string) bool {
	last := byte('/')
	for _, c := range []byte(name) {
		switch {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', c == '_':
		case (c == '/' || c == '-' || c == '.') && last != '/' && last != '.':
		default:
			return false
		}
		last = c
	}
	return last != '/' && last != '.' && !strings.Contains(name, ".lock")
}

// PerWorktree reports whether each worktree has a ref of this name to itself.
func PerWorktree(name string) bool {
	return name == "HEAD" || strings.HasPrefix(name, "refs/worktree/") || strings.HasPrefix(name, "refs/bisect/") ||
		strings.HasPrefix(name, "refs/rewritten/")
}

// Path returns the file of a loose ref.
func (d Dir) Path(name string) string {
	if PerWorktree(name) {
		return filepath.Join(d.Own, name)
	}
	return filepath.Join(d.Common, name)
}

// Resolve returns the value of a ref, which is empty if there is no such ref.
func (d Dir) Resolve(name string) (odb.ID, error) {
	// Loose comes first, since pack-refs writes packed-refs before it removes the loose file.
	name, id, err := d.Follow(name)
	if id != "" || err != nil {
		return id, err
	}
	var first Ref
	err = d.packed(name, func(ref Ref) bool {
		if ref.Name == name {
			first = ref
		}
		return first.Name == ""
	})
	if err == nil && first.Name != "" && first.ID == "" {
		err = fmt.Errorf("%w: packed ref %s holds no object id", odb.ErrCorrupt, name)
	}
	return first.ID, err
}

// Follow returns the ref that name leads to through any symbolic refs, and its value if it is loose.
func (d Dir) Follow(name string) (string, odb.ID, error) {
	for range maxSymrefDepth {
		path := d.Path(name)
		data, err := disk.ReadFile(path)
		if disk.Absent(err) || err != nil && !isFile(path) && !disk.Denied(err) {
			return name, "", nil
		}
		if err != nil {
			return "", "", err
		}
		text := strings.TrimSpace(string(data))
		if id, ok := d.Format.Parse(text); ok && strings.Trim(text, "0") != "" {
			return name, id, nil
		}
		target, symbolic := strings.CutPrefix(text, "ref:")
		target = strings.TrimSpace(target)
		if !symbolic || !Valid(target) {
			return "", "", fmt.Errorf("%w: %s holds no object id", odb.ErrCorrupt, path)
		}
		name = target
	}
	return "", "", fmt.Errorf("%w: symbolic refs form a cycle at %s", odb.ErrCorrupt, name)
}

// isFile is false only where path is certain not to be a file.
func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() || err != nil && !disk.Absent(err)
}

// Files lists the loose refs and the lock files whose names start with prefix.
func (d Dir) Files(prefix string) ([]string, error) {
	var names []string
	var walk func(dir string) error
	walk = func(dir string) error {
		entries, err := os.ReadDir(d.Path(dir))
		if err != nil && !disk.Absent(err) {
			return err
		}
		for _, entry := range entries {
			switch name := dir + entry.Name(); {
			case !strings.HasPrefix(name, prefix):
			case entry.Type() != fs.ModeDir:
				names = append(names, name)
			default:
				if err := walk(name + "/"); err != nil {
					return err
				}
			}
		}
		return nil
	}
	err := walk(PrefixDir(prefix))
	return names, err
}

// PrefixDir returns the deepest directory, with its slash, that holds all refs whose names start with prefix.
func PrefixDir(prefix string) string {
	if !strings.HasPrefix(prefix, "refs/") {
		return "refs/"
	}
	return prefix[:strings.LastIndexByte(prefix, '/')+1]
}

// Sort puts refs in order of name, and keeps the first of each name.
func Sort(refs []Ref) []Ref {
	slices.SortStableFunc(refs, func(a, b Ref) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(refs, func(a, b Ref) bool { return a.Name == b.Name })
}
