// Package disk holds the file operations whose guarantees differ between operating systems.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"lodestar/internal/gitcmd/gitfile"
)

// Policy says how a repository wants its files written.
type Policy struct {
	// Sync is false if nothing need survive a power loss.
	Sync    bool
	Sharing gitfile.Sharing
}

// Batch collects writes so that one Flush makes them durable together. Close it when done.
type Batch struct {
	Policy
	files   []*os.File
	dirs    []string
	created []string
}

// Begin returns an empty batch.
func (p Policy) Begin() *Batch { return &Batch{Policy: p} }

// Create writes a file that must not exist yet. Close removes it, unless it has been renamed or kept.
func (b *Batch) Create(path string, data []byte, perm fs.FileMode) error {
	f, err := create(path, perm)
	if err != nil {
		return err
	}
	b.files = append(b.files, f)
	b.created = append(b.created, path)
	if _, err := f.Write(data); err != nil {
		return err
	}
	if b.Sync {
		startWriteBack(f)
	}
	return b.Sharing.Apply(path)
}

// Keep stops Close from removing a created file.
func (b *Batch) Keep(path string) {
	b.created = slices.DeleteFunc(b.created, func(p string) bool { return p == path })
}

// Rename moves a flushed file over any file at to. The new name is durable after the next Flush.
func (b *Batch) Rename(from, to string) error {
	if err := rename(from, to); err != nil {
		return err
	}
	b.Keep(from)
	b.Changed(filepath.Dir(to))
	return nil
}

// InDir runs op, which makes an entry in dir, creating dir if op finds it missing. It tries more than once, since git
// removes empty directories at any moment.
func (b *Batch) InDir(dir string, op func() error) error {
	err := op()
	for try := 0; try < 10 && errors.Is(err, fs.ErrNotExist); try++ {
		err = b.mkdir(dir)
		if err == nil {
			err = op()
		}
	}
	return err
}

func (b *Batch) mkdir(dir string) error {
	parent := filepath.Dir(dir)
	err := os.Mkdir(dir, 0o777)
	if errors.Is(err, fs.ErrNotExist) && parent != dir {
		err = b.mkdir(parent)
		if err == nil {
			err = os.Mkdir(dir, 0o777)
		}
	}
	b.Changed(parent)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return b.Sharing.Apply(dir)
}

// Changed makes the next Flush sync a directory.
func (b *Batch) Changed(dir string) {
	if !slices.Contains(b.dirs, dir) {
		b.dirs = append(b.dirs, dir)
	}
}

// Flush makes the contents of the created files, and the entries of the changed directories, durable.
func (b *Batch) Flush() error {
	err := b.sync()
	b.dirs = nil
	return errors.Join(err, b.closeFiles())
}

func (b *Batch) sync() error {
	if !b.Sync {
		return nil
	}
	for _, dir := range b.dirs {
		f, err := openDir(dir)
		if Absent(err) {
			continue // git has packed what was in it
		}
		if err != nil {
			return err
		}
		if f != nil {
			b.files = append(b.files, f)
		}
	}
	if len(b.files) == 0 {
		return nil
	}
	return syncAll(b.files)
}

// Close removes the files that were created and never renamed.
func (b *Batch) Close() {
	_ = b.closeFiles() // their contents are being thrown away
	for _, path := range b.created {
		_ = os.Remove(path) // a leftover is harmless, and git prune collects it
	}
	b.created = nil
}

func (b *Batch) closeFiles() (err error) {
	for _, f := range b.files {
		err = errors.Join(err, f.Close())
	}
	b.files = nil
	return err
}

// together runs op on all files at once, which lets the kernel join their journal commits and cache flushes.
func together(files []*os.File, op func(*os.File) error) error {
	errs := make([]error, len(files))
	var group sync.WaitGroup
	for i := 1; i < len(files); i++ {
		group.Go(func() { errs[i] = op(files[i]) })
	}
	errs[0] = op(files[0])
	group.Wait()
	return errors.Join(errs...)
}
