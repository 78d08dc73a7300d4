package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/phrase"
	"lodestar/merge"
	"lodestar/plan"
)

// incomingBranch holds a remote's commit while it is merged. Exchanges take turns, so one name is enough.
const incomingBranch = "lodestar-incoming"

// DivergedError means that a task's Branch has other work here than in the remote's Commit.
type DivergedError struct{ Branch, Commit string }

func (e *DivergedError) Error() string {
	return fmt.Sprintf("branch %s holds different work here and on the remote (%s): to keep this one, push it with "+
		"git push --force; to take the other, rename this one", e.Branch, phrase.Short(e.Commit))
}

// AbsorbError means that merging the remote's Commit into Branch failed.
type AbsorbError struct {
	Branch, Commit string
	Err            error
}

func (e *AbsorbError) Error() string {
	return fmt.Sprintf("cannot bring the remote's %s here: %v", e.Branch, e.Err)
}

func (e *AbsorbError) Unwrap() error { return e.Err }

// Absorb merges a remote's commit into a branch, or makes the branch there. Its checkout follows, as in any other move.
// A task's branch is only fast-forwarded: two clones that each claimed it wrote two solutions, which must not be mixed.
func (w *Workspace) Absorb(ctx context.Context, branch, commit string) error {
	if err := w.resumeAbsorbing(ctx); err != nil {
		return err
	}
	ours, err := w.Tip(branch)
	if err != nil {
		return err
	}
	if ours == "" {
		return w.state.Git.SetRef(ctx, BranchRefs+branch, "", gitstore.Hash(commit))
	}
	base, err := w.Git().MergeBase(ctx, ours, commit)
	if err != nil {
		return err
	}
	if base == commit {
		return nil
	}
	if base != ours && strings.HasPrefix(branch, plan.TaskBranchPrefix) {
		return &DivergedError{Branch: branch, Commit: commit}
	}
	return w.mergeIncoming(ctx, branch, commit)
}

func (w *Workspace) mergeIncoming(ctx context.Context, branch, commit string) error {
	const ref = BranchRefs + incomingBranch
	if err := w.Git().Run(ctx, "update-ref", ref, commit); err != nil {
		return err
	}
	defer func() {
		_ = w.Git().Run(context.WithoutCancel(ctx), "update-ref", "-d", ref) // the next exchange overwrites it
	}()
	message := WithTrailers("Merge another clone's work on "+branch, "Lodestar-Plan: "+plan.OfBranch(branch))
	_, err := w.Merger().Squash(ctx, merge.Request{
		Source: incomingBranch, Target: branch, KeepHistory: true, Message: message, Record: w.recordAbsorbing,
	})
	if err != nil {
		return &AbsorbError{Branch: branch, Commit: commit, Err: err}
	}
	_ = os.Remove(w.absorbingFile()) // resuming a finished move changes nothing
	return nil
}

// absorbingFile names the file that holds the move which Absorb is making.
func (w *Workspace) absorbingFile() string { return filepath.Join(w.state.Git.LocalDir(), "absorbing") }

func (w *Workspace) recordAbsorbing(_ context.Context, move merge.Move) error {
	return writeMoveRecord(w.absorbingFile(), move)
}

// resumeAbsorbing brings along a checkout that an interrupted exchange left behind its branch.
func (w *Workspace) resumeAbsorbing(ctx context.Context) error {
	move, err := readMoveRecord(w.absorbingFile())
	if move == nil || err != nil {
		return err
	}
	_, err = w.Merger().Resume(ctx, *move)
	if err != nil && !errors.Is(err, merge.ErrNoBranch) {
		return err
	}
	return os.Remove(w.absorbingFile())
}
