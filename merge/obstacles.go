package merge

import (
	"context"
	"slices"

	"lodestar/internal/gitcmd"
	"lodestar/worktree"
)

// Obstacles says whether the checkouts of the target could follow it to a candidate. It writes nothing to the
// repository and takes no lock.
//
// It returns *DirtyError for staged, unstaged, untracked or ignored files in the way, *InProgressError, or
// *worktree.UnreachableError. A file that already has the candidate's content is not in the way.
func (r Repo) Obstacles(ctx context.Context, c Candidate) error {
	s, err := r.locate(ctx, "", c.Target)
	if err != nil {
		return err
	}
	changes, err := r.git().Diff(ctx, c.Old, c.Tree)
	if err != nil {
		return err
	}
	return s.obstacles(ctx, changes)
}

func (s location) obstacles(ctx context.Context, changes []gitcmd.Change) error {
	if s.blocked != nil {
		return s.blocked
	}
	for _, info := range s.checkouts {
		if _, err := inspect(ctx, info, changes); err != nil {
			return err
		}
	}
	return nil
}

// inspect reads a checkout, and returns *DirtyError if it cannot take the changes.
func inspect(ctx context.Context, info worktree.Info, changes []gitcmd.Change) (inspection, error) {
	found, err := readCheckout(ctx, info, changes)
	if err != nil {
		return found, err
	}
	files := found.unmerged // git updates no index that has any
	for _, f := range found.files {
		files = append(files, f.clashes...)
		staged := f.staged != f.From && f.staged != f.To
		// A deletion is an edit too, unless the file is absent because the checkout is sparse.
		edited := !f.sparse && !f.isTo && (!f.isFrom || f.staged == f.To)
		if staged || edited && len(f.clashes) == 0 {
			files = append(files, f.Path)
		}
	}
	if len(files) > 0 {
		slices.Sort(files)
		return found, &DirtyError{Dir: info.Path, Files: slices.Compact(files)}
	}
	return found, nil
}
