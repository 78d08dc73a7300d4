package merge

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"

	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd"
	"lodestar/worktree"
)

// follow updates the files and the draft of a checkout in which the inspection found nothing in the way.
func (h *lockedIndex) follow(ctx context.Context, move Move, found inspection) error {
	if err := h.begin(); err != nil {
		return err
	}
	if h.Missing {
		return h.git.Run(ctx, "read-tree", "-m", "-i", move.Old, move.New)
	}
	var arrived []gitcmd.Change
	for _, f := range found.files {
		if f.isTo && !f.absent && f.staged != f.To {
			arrived = append(arrived, f.Change) // git would refuse to overwrite it, even with the same bytes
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
func (r Repo) followSubmodules(ctx context.Context, h *lockedIndex, from, to string, changes []gitcmd.Change) {
	affected := slices.ContainsFunc(changes, func(c gitcmd.Change) bool {
		return c.From.IsSubmodule() || c.To.IsSubmodule()
	})
	if affected && !h.Missing {
		worktree.Repo(r).FollowSubmodules(ctx, h.Path, from, to)
	}
}

// revert takes back whatever follow wrote to the files. The index itself has not changed.
func (h *lockedIndex) revert(ctx context.Context, before inspection) error {
	var changes []gitcmd.Change
	for _, f := range before.files {
		if !f.isTo && !f.sparse {
			changes = append(changes, f.Change)
		}
	}
	now, err := readCheckout(ctx, h.Info, changes)
	if err != nil {
		return err
	}
	var written []gitcmd.Change
	for _, f := range now.files {
		if !f.isFrom && h.replaceable(ctx, f) {
			written = append(written, f.Change)
		}
	}
	if err := h.begin(); err != nil {
		return err
	}
	return h.overwrite(ctx, reversed(written))
}

// catchUp applies the changes that an interrupted follow left out. It returns the files that it had to leave as the
// user has edited them since.
func (h *lockedIndex) catchUp(ctx context.Context, changes []gitcmd.Change) (edited []string, err error) {
	found, err := readCheckout(ctx, h.Info, changes)
	if err != nil {
		return nil, err
	}
	var write, indexOnly []gitcmd.Change
	var kept []string
	for _, f := range found.files {
		switch {
		case f.staged == f.To: // it has followed
		case f.staged != f.From: // the user has staged something newer
			kept = append(kept, f.Path)
		case h.Missing:
			indexOnly = append(indexOnly, f.Change)
		case h.replaceable(ctx, f):
			write = append(write, f.Change)
		case len(f.clashes) > 0: // staging it could displace a staged file
			edited = append(edited, f.clashes...)
		default:
			indexOnly = append(indexOnly, f.Change)
			edited = append(edited, f.Path)
			kept = append(kept, f.Path)
		}
	}
	// A file cannot become a directory, or the reverse, while the user's work is part of it.
	write = slices.DeleteFunc(write, func(c gitcmd.Change) bool {
		displaces := c.To != "" && slices.ContainsFunc(kept, func(path string) bool { return nested(c.Path, path) })
		if displaces {
			edited = append(edited, c.Path)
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
func (h *lockedIndex) replaceable(ctx context.Context, f file) bool {
	return len(f.clashes) == 0 && (f.isFrom || f.isTo || f.absent || h.halfWritten(ctx, f))
}

// halfWritten says whether git was stopped while writing a file: it holds whole pages from the start of the new
// content. Asking for whole pages keeps a file whose last lines the user deleted from passing as one.
func (h *lockedIndex) halfWritten(ctx context.Context, f file) bool {
	const page = 4096
	name := filepath.Join(h.Path, f.Path)
	stat, err := os.Lstat(name)
	if err != nil || f.To == "" || !stat.Mode().IsRegular() || stat.Size()%page != 0 {
		return false
	}
	have, err := os.ReadFile(name)
	if err != nil || len(have) == 0 {
		return err == nil
	}
	want, err := inCheckout(h.Info).Output(ctx, "cat-file", "--filters", "--path="+f.Path, f.To.ID())
	return err == nil && bytes.HasPrefix(want, have)
}

// overwrite applies changes to the draft and the files, whatever is at their paths. It goes by way of two trees that
// differ only there, so that git deals with filters, directories and sparse checkouts, and leaves all else alone.
func (h *lockedIndex) overwrite(ctx context.Context, changes []gitcmd.Change) error {
	if len(changes) == 0 {
		return nil
	}
	after, err := h.treeWith(ctx, changes)
	if err != nil {
		return err
	}
	before, err := h.treeWith(ctx, reversed(changes))
	if err != nil {
		return err
	}
	return h.git.Run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", before, after)
}

// treeWith stages changes in the draft, and returns its tree.
func (h *lockedIndex) treeWith(ctx context.Context, changes []gitcmd.Change) (string, error) {
	if err := stage(ctx, h.git, changes); err != nil {
		return "", err
	}
	return h.git.Line(ctx, "write-tree")
}
