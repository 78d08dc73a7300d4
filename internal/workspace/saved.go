package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/state"
	"lodestar/plan"
)

// SavedWork is a task's unfinished work as one commit. Its first parent is where the task's branch stood, and its tree
// adds the edits that were not committed. A second parent is the work that was sent before, so that the remote's ref
// only ever moves forward.
type SavedWork struct {
	Commit, Head, Tree string
	// Here is set if this clone made the commit or has restored it, so that its own branch is at least as new.
	Here bool
	// round names the task, and how often it had been sent back.
	round string
	// editsUnknown is set for work that was read from a branch without its worktree.
	editsUnknown bool
}

const savedTrailer = "Lodestar-Saved: "

// savedPin names the ref that keeps the work that this clone last saved or restored.
func savedPin(planID, task string) string { return state.KeepPrefix + planID + "/saved/" + task }

// roundOf tells a task's present attempt from one that was finished and sent back, whose saved work is out of date.
func roundOf(t *plan.Task) string { return fmt.Sprint(t.UID, " ", t.Progress.Epoch) }

// readSaved returns the zero value for "", and for a commit that is no saved work.
func (w *Workspace) readSaved(id gitstore.Hash) (SavedWork, error) {
	if id == "" {
		return SavedWork{}, nil
	}
	commit, err := w.state.Git.ReadCommit(id)
	if err != nil {
		return SavedWork{}, err
	}
	_, round, found := strings.Cut(commit.Message, "\n"+savedTrailer)
	if !found || len(commit.Parents) == 0 {
		return SavedWork{}, nil
	}
	return SavedWork{
		Commit: string(id), Head: string(commit.Parents[0]), Tree: string(commit.Tree), round: strings.TrimSpace(round),
	}, nil
}

func (w *Workspace) pinnedSaved(planID, task string) (SavedWork, error) {
	pin, err := w.state.Tip(savedPin(planID, task))
	if err != nil {
		return SavedWork{}, err
	}
	return w.readSaved(pin)
}

// NewestSaved returns the saved work to go on from, or the zero value. sent is what the remote has, if anything.
func (w *Workspace) NewestSaved(ctx context.Context, planID string, t *plan.Task, sent string) (SavedWork, error) {
	theirs, err := w.readSaved(gitstore.Hash(sent))
	if err != nil {
		return SavedWork{}, err
	}
	ours, err := w.pinnedSaved(planID, t.ID)
	if err != nil {
		return SavedWork{}, err
	}
	if theirs.round == roundOf(t) {
		known, err := w.IsAncestor(ctx, theirs.Commit, ours.Commit)
		if err != nil || !known {
			return theirs, err
		}
	}
	if ours.round != roundOf(t) {
		return SavedWork{}, nil
	}
	ours.Here = true
	return ours, nil
}

// SaveWork makes a commit of the work on a task's own branch, and returns it, or "" if sent has it all. It changes no
// branch, index or file, and takes none of Lodestar's locks.
func (w *Workspace) SaveWork(ctx context.Context, p *plan.Plan, t *plan.Task, sent string) (string, error) {
	work, err := w.workToSend(ctx, t.Progress.Branch, p.LandsOn(t))
	if err != nil || work.Head == "" {
		return "", err
	}
	newest, err := w.NewestSaved(ctx, p.ID, t, sent)
	if err != nil {
		return "", err
	}
	if newest.sameAs(work) && newest.Commit == sent {
		return "", nil
	}
	// A branch that is merely behind does not take the place of saved work. Only the worktree that had that work can
	// show that it was undone.
	if !newest.Here || work.editsUnknown {
		empty, err := w.addsNothingTo(ctx, work, cmp.Or(newest.Head, BranchRefs+p.LandsOn(t)))
		if err != nil || empty {
			return "", err
		}
	}
	message := WithTrailers("Save unfinished work on "+p.ID+"/"+t.ID, savedTrailer+roundOf(t))
	commit, err := w.commitTree(ctx, message, work.Tree, work.Head, sent)
	if err != nil {
		return "", err
	}
	return commit, w.Pin(ctx, p.ID, "saved/"+t.ID, commit)
}

func (s SavedWork) sameAs(other SavedWork) bool { return s.Head == other.Head && s.Tree == other.Tree }

// addsNothingTo reports whether work has no edits, and no commit that another lacks.
func (w *Workspace) addsNothingTo(ctx context.Context, work SavedWork, other string) (bool, error) {
	edited, err := w.hasEdits(work)
	if err != nil || edited {
		return false, err
	}
	return w.IsAncestor(ctx, work.Head, other)
}

func (w *Workspace) hasEdits(work SavedWork) (bool, error) {
	head, err := w.state.Git.ReadCommit(gitstore.Hash(work.Head))
	if err != nil {
		return false, err
	}
	return string(head.Tree) != work.Tree, nil
}

// commitTree makes a commit that no ref points to, in the user's name. It passes over a parent that is "".
func (w *Workspace) commitTree(ctx context.Context, message, tree string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, parent := range slices.DeleteFunc(parents, func(id string) bool { return id == "" }) {
		args = append(args, "-p", parent)
	}
	return w.Git().WithInput(message).Line(ctx, args...)
}
