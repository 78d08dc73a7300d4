package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd"
	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/gitcmd/indexlock"
)

// Removal asks for a branch and its worktree to be removed.
type Removal struct {
	Branch string
	// Merged is the full id of the tip that is known to be merged.
	Merged string
	// DryRun reports the outcome, writes nothing and takes no lock.
	DryRun bool
	// Spares gets the files of the worktree if it is removed, unless a process still uses them.
	Spares Spares
	// Trash leaves the files of a large worktree for Repo.EmptyTrash to delete, which the caller has to see to.
	Trash bool
}

// Removed is the result of Remove.
type Removed struct {
	// Path is the worktree, if the branch had one.
	Path string
	// Tip is where the branch was, if it existed.
	Tip     string
	Outcome Outcome
	// Files lists the work behind OutcomeDirty, relative to Path.
	Files []string
	// Ignored lists the ignored files that look like source and go with the worktree, relative to Path. SavedIn is the
	// directory that holds their copies, and is empty in a dry run.
	Ignored []string
	SavedIn string
}

// Remove deletes a branch and its worktree, or keeps both and says why; keeping them is not an error.
//
// They go only if the branch is at Merged and the worktree is a linked one that is unlocked, idle and clean. Clean
// means no staged, unstaged or untracked changes, no edits hidden by assume-unchanged or skip-worktree, no changed
// .worktreeinclude copies, and no nested repository or submodule with changes or unpushed commits. Other ignored
// files go with the worktree, but new ones that look like source are first copied to a directory in SavedDir. If
// there are too many of those to copy, the worktree counts as dirty.
//
// Links are deleted, never followed. The current directory may be inside the worktree. On Windows this process then
// moves to the git directory, and a worktree that another process is in is kept with OutcomeInUse.
//
// Deleting the branch, by compare-and-swap, is the point of no return. After a failure or a kill, calling Remove or
// Ensure again finishes the removal if it got that far, and otherwise first puts the worktree back.
func (r Repo) Remove(ctx context.Context, req Removal) (Removed, error) {
	if !req.DryRun {
		unlock, err := r.lock(ctx)
		if err != nil {
			return Removed{}, err
		}
		defer unlock()
		r.sweepScratch(ctx)
	}
	tip, err := r.tip(ctx, req.Branch)
	if err != nil {
		return Removed{}, err
	}
	var holders []Info
	var finished Removed
	if req.DryRun {
		holders, err = r.holders(ctx, req.Branch)
	} else {
		holders, finished, err = r.settle(ctx, req.Branch, tip)
	}
	if err != nil {
		return Removed{}, err
	}
	if finished.Outcome == OutcomeRemoved {
		return finished, nil
	}
	result, err := judge(ctx, req, tip, holders)
	if err != nil || result.Outcome != OutcomeRemoved || req.DryRun {
		return result, err
	}
	if err := errors.Join(ctx.Err(), failpoint.Hit("worktree.judged")); err != nil {
		return Removed{}, err
	}
	var info Info
	if len(holders) > 0 {
		info = holders[0]
	}
	if len(result.Ignored) > 0 {
		result.SavedIn, err = r.saveIgnored(info, result.Ignored)
		if err != nil {
			return Removed{}, fmt.Errorf("save the ignored source files of %q: %w", info.Path, err)
		}
	}
	result, err = r.remove(context.WithoutCancel(ctx), req, info, result)
	if err != nil {
		return Removed{}, fmt.Errorf("remove %s: %w", req.Branch, err)
	}
	if result.Outcome != OutcomeRemoved && result.SavedIn != "" {
		err = removeTree(result.SavedIn) // the files themselves stay
		result.Ignored, result.SavedIn = nil, ""
	}
	return result, err
}

// judge decides what becomes of a branch and the worktrees that have it.
func judge(ctx context.Context, req Removal, tip string, holders []Info) (Removed, error) {
	var info Info
	if len(holders) > 0 {
		info = holders[0]
	}
	result := Removed{Path: info.Path, Tip: tip, Outcome: OutcomeRemoved}
	switch {
	case tip == "" && len(holders) == 0:
		result.Outcome = OutcomeAbsent
	case tip != "" && tip != req.Merged, tip == "" && !info.Missing:
		result.Outcome = OutcomeUnmerged // its commits may exist nowhere else
	case info.Main:
		result.Outcome = OutcomeMain
	case info.Locked:
		result.Outcome = OutcomeLocked
	case info.Operation != "", len(holders) > 1:
		result.Outcome = OutcomeBusy // a rebase holds commits that are on no branch yet
	case len(holders) == 1:
		held, err := indexHeld(ctx, info, req.DryRun)
		if held || err != nil {
			result.Outcome = OutcomeBusy
			return result, err
		}
		result.Files, result.Ignored, err = unsavedWork(ctx, info)
		if err != nil {
			return Removed{}, fmt.Errorf("inspect worktree %q: %w", info.Path, err)
		}
		if len(result.Files) > 0 {
			result.Outcome = OutcomeDirty
		}
	}
	return result, nil
}

// unsavedWork returns the files for which a worktree has to stay or, if there are none, those to copy before it goes.
func unsavedWork(ctx context.Context, info Info) (keep, save []string, err error) {
	var size int64
	var errIgnored error
	var search sync.WaitGroup
	if !info.Missing {
		search.Go(func() { save, size, errIgnored = ignoredSource(ctx, info) })
	}
	keep, err = atRisk(ctx, info)
	search.Wait()
	if err != nil || len(keep) > 0 {
		return keep, nil, err
	}
	if len(save) > mostSavedFiles || size > mostSavedBytes {
		return save, nil, errIgnored
	}
	return nil, save, errIgnored
}

// indexHeld reports whether a worktree has an index.lock whose owner may be alive. Outside a dry run it removes an
// abandoned one.
func indexHeld(ctx context.Context, info Info, dryRun bool) (held bool, err error) {
	if dryRun {
		_, err = indexlock.Inspect(ctx, info.GitDir)
	} else {
		err = indexlock.Clear(ctx, info.GitDir)
	}
	if errors.Is(err, indexlock.ErrBusy) {
		return true, nil
	}
	return false, err
}

// remove carries out a removal. The worktree is first renamed, because one that a kill left half deleted could not
// be told from one with uncommitted deletions.
func (r Repo) remove(ctx context.Context, req Removal, info Info, result Removed) (Removed, error) {
	present := info.Path != "" && !info.Missing
	putBack := func() error {
		if !present {
			return nil
		}
		return os.Rename(aside(info), info.Path)
	}
	if present {
		err := r.setAside(info)
		if errors.Is(err, errInUse) {
			result.Outcome = OutcomeInUse
			return result, nil
		}
		if err != nil {
			return result, err
		}
		if err := failpoint.Hit("worktree.set-aside"); err != nil {
			return result, errors.Join(err, putBack())
		}
		// A file saved since the first look would be lost. Submodules cannot be entered under the new name.
		files, err := status(ctx, gitcmd.In(aside(info)), "dirty")
		if err != nil || len(files) > 0 {
			result.Outcome, result.Files = OutcomeDirty, files
			return result, errors.Join(err, putBack())
		}
	}
	if result.Tip != "" {
		if failure := r.updateRef(ctx, "-d", heads+req.Branch, result.Tip); failure != nil {
			if now, err := r.tip(ctx, req.Branch); err == nil && now != result.Tip {
				result.Outcome, result.Tip, failure = OutcomeUnmerged, now, nil
			}
			return result, errors.Join(failure, putBack())
		}
	}
	if err := failpoint.Hit("worktree.unbranched"); err != nil || info.Path == "" {
		return result, err
	}
	req.Spares.keep(ctx, info)
	if req.Trash {
		r.moveToTrash(ctx, aside(info))
	}
	return result, r.discard(info)
}

// aside is where a worktree's files are while it is being removed.
func aside(info Info) string {
	return filepath.Join(filepath.Dir(info.Path), "."+filepath.Base(info.Path)+".lodestar-removing")
}

// settle finishes or undoes an interrupted removal. It returns the worktrees that then have the branch, and the result
// of a removal that it finished.
func (r Repo) settle(ctx context.Context, branch, tip string) (holders []Info, finished Removed, err error) {
	holders, err = r.holders(ctx, branch)
	if err != nil {
		return nil, Removed{}, err
	}
	for _, info := range holders {
		if info.Main || !info.Missing || !exists(aside(info)) {
			continue
		}
		if tip == "" {
			finished, err = r.finishRemoval(info)
		} else {
			err = os.Rename(aside(info), info.Path)
		}
		if err != nil {
			return nil, Removed{}, fmt.Errorf("settle the interrupted removal of %q: %w", info.Path, err)
		}
		holders, err = r.holders(ctx, branch)
		return holders, finished, err
	}
	return holders, Removed{}, nil
}

// finishRemoval deletes a worktree that was set aside, and whose branch is gone.
func (r Repo) finishRemoval(info Info) (Removed, error) {
	savedIn, ignored, err := r.savedEarlier(info)
	if err != nil {
		return Removed{}, err
	}
	return Removed{Path: info.Path, Outcome: OutcomeRemoved, Ignored: ignored, SavedIn: savedIn}, r.discard(info)
}

// discard deletes the files that were set aside, and then git's record, by which a later call finds them.
func (r Repo) discard(info Info) error {
	if err := removeLargeTree(aside(info)); err != nil {
		return err
	}
	if err := failpoint.Hit("worktree.deleted"); err != nil {
		return err
	}
	return r.unregister(info)
}

// unregister forgets one worktree, in one step. "git worktree prune" would also forget everybody else's missing ones.
func (r Repo) unregister(info Info) error {
	bin := filepath.Join(r.GitDir, "lodestar", "discarded")
	if err := errors.Join(removeTree(bin), gitfile.MkdirAll(filepath.Dir(bin), 0o777)); err != nil {
		return err
	}
	// A "git worktree prune" that ran while the files were set aside has forgotten it already.
	if err := os.Rename(info.GitDir, bin); err != nil && exists(info.GitDir) {
		return err
	}
	return removeTree(bin)
}
