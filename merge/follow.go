package merge

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"

	"lodestar/internal/failpoint"
	"lodestar/worktree"
)

// follow updates the files and the draft of a checkout in which the survey found nothing in the way.
func (h *heldIndex) follow(ctx context.Context, move Move, found survey) error {
	if err := h.begin(); err != nil {
		return err
	}
	if h.Missing {
		return h.git.Run(ctx, "read-tree", "-m", "-i", move.Old, move.New)
	}
	var arrived []change
	for _, f := range found.files {
		if f.isTo && !f.absent && f.staged != f.to {
			arrived = append(arrived, f.change) // git would refuse to overwrite it, even with the same bytes
		}
	}
	if err := stage(ctx, h.git, arrived); err != nil {
		return err
	}
	if found.stale {
		if err := h.git.Run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh"); err != nil {
			return err
		}
	}
	// With two trees, git touches only the paths that differ between them, and checks each once more for edits.
	if err := h.git.Run(ctx, "read-tree", "-m", "-u", "--no-recurse-submodules", move.Old, move.New); err != nil {
		return err
	}
	return failpoint.Hit("merge.files-written")
}

// followSubmodules brings along the submodules of a checkout whose index has the changes between two commits.
func (r Repo) followSubmodules(ctx context.Context, h *heldIndex, from, to string, changes []change) {
	affected := slices.ContainsFunc(changes, func(c change) bool { return c.from.isSubmodule() || c.to.isSubmodule() })
	if affected && !h.Missing {
		worktree.Repo(r).FollowSubmodules(ctx, h.Path, from, to)
	}
}

// retreat takes back whatever follow wrote to the files. The index itself has not changed.
func (h *heldIndex) retreat(ctx context.Context, before survey) error {
	var changes []change
	for _, f := range before.files {
		if !f.isTo && !f.sparse {
			changes = append(changes, f.change)
		}
	}
	now, err := look(ctx, h.Info, changes)
	if err != nil {
		return err
	}
	var written []change
	for _, f := range now.files {
		if !f.isFrom && h.replaceable(ctx, f) {
			written = append(written, f.change)
		}
	}
	if err := h.begin(); err != nil {
		return err
	}
	return h.overwrite(ctx, reversed(written))
}

// catchUp applies the changes that an interrupted follow left out. It returns the files that it had to leave as the
// user has edited them since.
func (h *heldIndex) catchUp(ctx context.Context, changes []change) (edited []string, err error) {
	found, err := look(ctx, h.Info, changes)
	if err != nil {
		return nil, err
	}
	var write, indexOnly []change
	var kept []string
	for _, f := range found.files {
		switch {
		case f.staged == f.to: // it has followed
		case f.staged != f.from: // the user has staged something newer
			kept = append(kept, f.path)
		case h.Missing:
			indexOnly = append(indexOnly, f.change)
		case h.replaceable(ctx, f):
			write = append(write, f.change)
		case len(f.clashes) > 0: // staging it could displace a staged file
			edited = append(edited, f.clashes...)
		default:
			indexOnly, edited, kept = append(indexOnly, f.change), append(edited, f.path), append(kept, f.path)
		}
	}
	// A file cannot become a directory, or the reverse, while the user's work is part of it.
	write = slices.DeleteFunc(write, func(c change) bool {
		displaces := c.to != "" && slices.ContainsFunc(kept, func(path string) bool { return nested(c.path, path) })
		if displaces {
			edited = append(edited, c.path)
		}
		return displaces
	})
	if len(write)+len(indexOnly) == 0 {
		return edited, nil
	}
	if len(found.unmerged) > 0 {
		return nil, &DirtyError{Dir: h.Path, Files: slices.Compact(found.unmerged)}
	}
	if err := h.begin(); err != nil {
		return nil, err
	}
	if err := stage(ctx, h.git, indexOnly); err != nil {
		return nil, err
	}
	if err := h.overwrite(ctx, write); err != nil {
		return nil, err
	}
	if err := failpoint.Hit("merge.files-written"); err != nil {
		return nil, err
	}
	return edited, h.install()
}

// nested says whether one path lies below the other.
func nested(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return len(a) < len(b) && b[len(a)] == '/' && b[:len(a)] == a
}

// replaceable says whether all that is at a path is also in git: one side of the change, or a step between the two.
func (h *heldIndex) replaceable(ctx context.Context, f file) bool {
	return len(f.clashes) == 0 && (f.isFrom || f.isTo || f.absent || h.torn(ctx, f))
}

// torn says whether git was stopped while writing a file: it holds whole pages from the start of the new content.
// Asking for whole pages keeps a file whose last lines the user deleted from passing as one.
func (h *heldIndex) torn(ctx context.Context, f file) bool {
	const page = 4096
	name := filepath.Join(h.Path, f.path)
	if stat, err := os.Lstat(name); err != nil || f.to == "" || !stat.Mode().IsRegular() || stat.Size()%page != 0 {
		return false
	}
	have, err := os.ReadFile(name)
	if err != nil || len(have) == 0 {
		return err == nil
	}
	want, err := inCheckout(h.Info).Output(ctx, "cat-file", "--filters", "--path="+f.path, f.to.id())
	return err == nil && bytes.HasPrefix(want, have)
}

// overwrite applies changes to the draft and the files, whatever is at their paths. It goes by way of two trees that
// differ only there, so that git deals with filters, directories and sparse checkouts, and leaves all else alone.
func (h *heldIndex) overwrite(ctx context.Context, changes []change) error {
	if len(changes) == 0 {
		return nil
	}
	var trees [2]string
	for i, side := range [][]change{changes, reversed(changes)} {
		err := stage(ctx, h.git, side)
		if err == nil {
			trees[i], err = h.git.Line(ctx, "write-tree")
		}
		if err != nil {
			return err
		}
	}
	return h.git.Run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", trees[1], trees[0])
}
