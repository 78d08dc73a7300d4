// Package reftable reads refs in git's "reftable" format, which git's technical document of that name describes.
// Moving them is left to git.
package reftable

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/gitstore/internal/disk"
	"lodestar/gitstore/internal/odb"
	"lodestar/gitstore/internal/reffile"
)

// Dir holds the refs that one worktree sees.
type Dir struct {
	// Common is the git directory that all worktrees share, and Own is this worktree's.
	Common, Own string
	Format      odb.Format
}

const maxSymrefDepth = 5

// Path returns the file that lists the tables for a ref.
func (d Dir) Path(name string) string {
	dir := d.Common
	if reffile.PerWorktree(name) {
		dir = d.Own
	}
	return filepath.Join(dir, "reftable", "tables.list")
}

// Resolve returns the value of a ref, which is empty if there is no such ref.
func (d Dir) Resolve(name string) (odb.ID, error) {
	_, id, err := d.Follow(name)
	return id, err
}

// Follow returns the ref that name leads to through any symbolic refs, and its value.
func (d Dir) Follow(name string) (string, odb.ID, error) {
	for range maxSymrefDepth {
		found, err := d.records(name, func(other string) bool { return other == name })
		if err != nil || len(found) == 0 {
			return name, "", err
		}
		if found[0].target == "" {
			return name, found[0].id, nil
		}
		name = found[0].target
	}
	return "", "", fmt.Errorf("%w: symbolic refs form a cycle at %s", odb.ErrCorrupt, name)
}

// List returns the refs whose names start with prefix, sorted.
func (d Dir) List(prefix string) ([]reffile.Ref, error) {
	found, err := d.records(prefix, func(name string) bool { return strings.HasPrefix(name, prefix) })
	if err != nil {
		return nil, err
	}
	var refs []reffile.Ref
	for _, r := range found {
		if r.target != "" {
			r.id, err = d.Resolve(r.target)
			if err != nil {
				return nil, err
			}
		}
		if r.id != "" && reffile.Valid(r.name) {
			refs = append(refs, reffile.Ref{Name: r.name, ID: r.id})
		}
	}
	return refs, nil
}

// records returns, sorted, the newest record of each name from the given one on, as far as the names are wanted.
func (d Dir) records(from string, wanted func(name string) bool) ([]record, error) {
	files, err := openStack(d.Path(from))
	if err != nil {
		return nil, err
	}
	defer closeAll(files)
	// The shared stack has had HEAD since the repository was made. Only a worktree that is being added has no table.
	if len(files) == 0 && d.Path(from) == d.Path("refs/") {
		return nil, fmt.Errorf("%w: %s is missing or empty", odb.ErrCorrupt, d.Path(from))
	}
	var found []record
	collect := func(r record) bool {
		if !wanted(r.name) {
			return false
		}
		found = append(found, r)
		return true
	}
	for _, file := range slices.Backward(files) {
		if err := d.scanFile(file, from, collect); err != nil {
			return nil, fmt.Errorf("read %s: %w", file.Name(), err)
		}
	}
	slices.SortStableFunc(found, func(a, b record) int { return strings.Compare(a.name, b.name) })
	return slices.CompactFunc(found, func(a, b record) bool { return a.name == b.name }), nil
}

func (d Dir) scanFile(file *os.File, from string, visit func(record) bool) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	t, err := openTable(file, info.Size(), d.Format)
	if err != nil {
		return err
	}
	return t.scan(from, visit)
}

// openStack opens the tables that a list names, the oldest first. Git removes the tables that it has joined after it
// has replaced the list, so a table is lost only if the list still names it afterwards.
func openStack(list string) ([]*os.File, error) {
	var tried string
	for {
		data, err := disk.ReadFile(list)
		if disk.Absent(err) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		files, err := openAll(filepath.Dir(list), strings.Fields(string(data)))
		if !disk.Absent(err) {
			return files, err
		}
		if string(data) == tried {
			//nolint:errorlint // the result must not pass for an absent ref
			return nil, fmt.Errorf("%w: %s names a lost table: %v", odb.ErrCorrupt, list, err)
		}
		tried = string(data)
	}
}

func openAll(dir string, names []string) ([]*os.File, error) {
	var files []*os.File
	for _, name := range names {
		file, err := disk.Open(filepath.Join(dir, name))
		if err != nil {
			closeAll(files)
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close() // only read
	}
}
