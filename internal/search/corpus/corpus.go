// Package corpus lists and reads the files that are worth searching, in a worktree or in a commit.
package corpus

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"lodestar/internal/gitcmd"
)

// File is a path, with slashes, and the id of its content as a blob.
type File struct{ Path, Blob string }

// Corpus is the files of one moment.
type Corpus struct {
	// Files is sorted by path.
	Files []File

	git gitcmd.Git
	// unsaved holds, by blob id, content that git need not have, and nil for what is too large to read.
	unsaved map[string][]byte
	// links holds, by path, the blob id of each symbolic link.
	links map[string]string
}

func newCorpus(dir string) *Corpus {
	return &Corpus{git: gitcmd.In(dir), unsaved: map[string][]byte{}, links: map[string]string{}}
}

// add takes in an entry of a tree or of git's index.
func (c *Corpus) add(mode string, file File) {
	if mode == "120000" {
		c.links[file.Path] = file.Blob
	} else if strings.HasPrefix(mode, "100") && wanted(file.Path) {
		c.Files = append(c.Files, file)
	}
}

// OfCommit lists a commit of the repository at dir.
func OfCommit(ctx context.Context, dir, commit string) (*Corpus, error) {
	c := newCorpus(dir)
	entries, err := c.git.Fields(ctx, "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit)
	for _, entry := range entries {
		about, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(about) // mode, type, id
		c.add(fields[0], File{name, fields[2]})
	}
	return c.sorted(), err
}

// OfWorktree lists the worktree whose top is dir as it is now, with edits and with untracked files that are not
// ignored. It writes nothing.
func OfWorktree(ctx context.Context, dir string) (*Corpus, error) {
	c := newCorpus(dir)
	var edited, untracked []string
	var editedErr, untrackedErr error
	var listing sync.WaitGroup
	listing.Go(func() { edited, editedErr = c.git.Fields(ctx, "ls-files", "-z", "--modified") })
	listing.Go(func() {
		untracked, untrackedErr = c.git.Fields(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	})
	staged, err := c.git.Fields(ctx, "ls-files", "-z", "--stage", "-v")
	listing.Wait()
	err = cmp.Or(err, editedErr, untrackedErr)
	if err != nil {
		return nil, err
	}
	onDisk := map[string]bool{}
	for _, name := range slices.Concat(edited, untracked) {
		onDisk[name] = true
	}
	useSHA256 := false
	for _, entry := range staged {
		about, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(about) // tag, mode, id, stage
		useSHA256 = len(fields[2]) == 2*sha256.Size
		switch {
		case fields[0] != "H": // in conflict, or git was told not to look at it
			onDisk[name] = true
		case !onDisk[name]:
			c.add(fields[1], File{name, fields[2]})
		}
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	for name := range maps.Keys(onDisk) {
		if data, ok := readRegular(root, name); ok {
			blob := blobID(data, useSHA256)
			c.Files = append(c.Files, File{name, blob})
			c.unsaved[blob] = data
		} else if target, err := root.Readlink(filepath.FromSlash(name)); err == nil {
			data := []byte(filepath.ToSlash(target))
			blob := blobID(data, useSHA256)
			c.links[name], c.unsaved[blob] = blob, data
		}
	}
	return c.sorted(), nil
}

// readRegular passes over what was deleted or cannot be read, and never follows a link out of the worktree.
func readRegular(root *os.Root, name string) ([]byte, bool) {
	info, err := root.Lstat(filepath.FromSlash(name))
	if err != nil || !info.Mode().IsRegular() || info.Size() > largest || !wanted(name) {
		return nil, false
	}
	data, err := root.ReadFile(filepath.FromSlash(name))
	return data, err == nil
}

// blobID hashes as git does, so that a file need not be indexed again once it is committed.
func blobID(data []byte, useSHA256 bool) string {
	hash := sha1.New()
	if useSHA256 {
		hash = sha256.New()
	}
	_, _ = fmt.Fprintf(hash, "blob %d\x00", len(data))
	hash.Write(data)
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (c *Corpus) sorted() *Corpus {
	slices.SortFunc(c.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return c
}

// Find returns a path's place in Files.
func (c *Corpus) Find(path string) (int, bool) {
	return slices.BinarySearchFunc(c.Files, path, func(f File, path string) int { return strings.Compare(f.Path, path) })
}

// Follow is Find that goes through symbolic links. They lead only to what is in Files anyway.
func (c *Corpus) Follow(ctx context.Context, name string) (int, bool) {
	const mostLinks = 4
	for range mostLinks {
		blob, linked := c.links[name]
		if !linked {
			break
		}
		targets, err := c.Read(ctx, []File{{name, blob}})
		if err != nil || path.IsAbs(targets[0]) {
			return 0, false
		}
		name = path.Join(path.Dir(name), targets[0])
	}
	return c.Find(name)
}
