// Package admission decides whether a tree may move a branch. Every route to a plan's branch or its target asks here:
// a task's commit, a landing, a merge and a pull request.
//
// It judges trees and not the commands that made them, so it makes no difference who committed, or how carelessly. It
// changes no ref, index or file.
package admission

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/worktree"
)

// Candidate is a tree that is about to replace a branch's, with what is known of how it came to be.
type Candidate struct {
	// GitDir is the repository's common git directory.
	GitDir string
	// Objects, if set, reads that repository, which spares most git processes.
	Objects *gitstore.Store
	// Old is the commit that the change is measured from, and Tree is what would follow it.
	Old, Tree string
	// Source is the tip of the branch on which the work was done, and Checkout is its worktree, if it has one.
	Source, Checkout string
	// Upstream has the tips of the branches that the work may have merged. What they hold is not the work's doing.
	Upstream []string
	// Began, if set, is a commit of the destination from when the work began. The work may not undo what came after.
	Began string
	// Parts are the tasks' changes. One may deliberately change what it found when it began.
	Parts []Work
	// Replaced, if set, is an earlier result of the same work, of which Source may be a rebased copy.
	Replaced string
	// Required is recorded work that Source has to hold.
	Required []Work
	// Rivals are overruled solutions, which Source may not hold.
	Rivals Rivals
	// Target, if set, is the history of a destination from which changes may have been taken off.
	Target *History
	// Allow names the paths that are let through whatever is wrong with them.
	Allow worktree.Paths
}

// Kind says what is wrong with a path.
type Kind int

// The kinds, from the one to mend first.
const (
	// LostWork is recorded work that the branch no longer has.
	LostWork Kind = iota
	// Overruled is a change of a solution that lost to another clone's.
	Overruled
	// NotReinstated is the revert of a solution that was overruled, and stands after all.
	NotReinstated
	// Markers are the lines of an unresolved conflict.
	Markers
	// Untouched is a conflict without markers that a merge commit left as git had left it.
	Untouched
	// UntouchedInRebase is such a conflict that a rebase left.
	UntouchedInRebase
	// Provided is a file that was put into the worktree for the work, such as a copied secret.
	Provided
	// SetUpEdit is a tracked file with nothing but the change that set-up made to it.
	SetUpEdit
	// NoSubmodule is a link to another repository's commit that .gitmodules does not describe.
	NoSubmodule
	// LocalCommit is a submodule's commit that exists only in the worktree.
	LocalCommit
	// MovedBack is a submodule that goes back to an earlier commit.
	MovedBack
	// Undone is a path that is put back as it was before others changed it.
	Undone
	// PartlyUndone is a file that has the work's own edits, and has lost those of others.
	PartlyUndone
	// TakenOff is a change that came from the target and has since been removed there.
	TakenOff
)

// Problem is one reason to refuse a candidate.
type Problem struct {
	Kind Kind
	Path string
	// Commit is the lost work, the merge that left a conflict, the submodule's commit, or the target's commit.
	Commit string
	// Since is the commit after which the changes were made that a file has lost.
	Since string
	// Task owns lost or overruled work.
	Task string
}

// Refusal is the error for a candidate with problems, which are in the order of their kinds.
type Refusal struct{ Problems []Problem }

// Paths returns the paths that have a problem, each once.
func (r *Refusal) Paths() []string {
	var paths []string
	for _, p := range r.Problems {
		if p.Path != "" {
			paths = append(paths, p.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (r *Refusal) Error() string {
	const mostShown = 8
	var sentences []string
	for _, p := range r.Problems[:min(len(r.Problems), mostShown)] {
		sentences = append(sentences, p.String())
	}
	if more := len(r.Problems) - mostShown; more > 0 {
		sentences = append(sentences, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(sentences, "; ")
}

// String says what is wrong, and the way out.
func (p Problem) String() string {
	switch p.Kind {
	case LostWork:
		if p.Path == "" {
			return fmt.Sprintf("this clone lacks %.7s, the work of %s: fetch it", p.Commit, p.Task)
		}
		return fmt.Sprintf("the branch lacks the work of %s on %s: merge %.7s to restore it", p.Task, p.Path, p.Commit)
	case Overruled:
		return fmt.Sprintf("%s has changes from %.7s, a solution of %s that lost to another clone's: "+
			"revert that commit, and keep what later work needs", p.Path, p.Commit, p.Task)
	case NotReinstated:
		return fmt.Sprintf("%s lacks the work of %s, which %.7s took out while it was overruled: revert that commit",
			p.Path, p.Task, p.Commit)
	case Markers:
		return p.Path + " has conflict markers: resolve the conflict"
	case Untouched:
		return fmt.Sprintf("merge %.7s did nothing about the conflict in %s, which is binary or was deleted on one side: "+
			"write the right content, or delete the file", p.Commit, p.Path)
	case UntouchedInRebase:
		return fmt.Sprintf("the rebase of %.7s did nothing about the conflict in %s, which is binary or was deleted on "+
			"one side: write the right content, delete the file, or touch it to keep it", p.Commit, p.Path)
	case SetUpEdit:
		return fmt.Sprintf("%s was changed by worktree.setup, which is no part of the work: restore it from %.7s",
			p.Path, p.Commit)
	case Provided:
		return p.Path + " was put into the worktree by .worktreeinclude or worktree.setup, and is no part of the work: " +
			"take it out with git rm --cached"
	case NoSubmodule:
		return p.Path + " has a .git of its own and is no submodule, so every clone would get an empty folder: " +
			"take it out with git rm --cached, then delete that .git or add it with git submodule add"
	case LocalCommit:
		return fmt.Sprintf("submodule %s is at %.7s, which exists only in this worktree: push that commit", p.Path, p.Commit)
	case MovedBack:
		return fmt.Sprintf("submodule %s would go back from %.7s to an earlier commit: check %.7[2]s out there again",
			p.Path, p.Commit)
	case Undone:
		return fmt.Sprintf("%s would be put back as it was before others changed it: restore it from %.7s", p.Path, p.Commit)
	case PartlyUndone:
		return fmt.Sprintf("%s would lose what others changed in it between %.7s and %.7s: apply that again",
			p.Path, p.Since, p.Commit)
	default:
		return fmt.Sprintf("%s would bring back a change that came with %.7s and has since been taken off the target: "+
			"take it out", p.Path, p.Commit)
	}
}

// examination is one look at a candidate.
type examination struct {
	Candidate
	git gitcmd.Git
	// changes lead from Old to Tree.
	changes  []gitcmd.Change
	problems []Problem
}

// Check returns *Refusal unless the candidate may move a branch. It also returns the paths that passed only because
// they are allowed.
func Check(ctx context.Context, c Candidate) (overruled []string, err error) {
	e := &examination{Candidate: c, git: gitcmd.At(c.GitDir)}
	e.changes, err = e.diff(ctx, c.Old, c.Tree)
	if err != nil {
		return nil, err
	}
	steps := []func(context.Context) error{
		e.findLostWork,
		e.findOverruledWork,
		e.findMarkers,
		e.findUntouchedConflicts,
		e.findConflictsLeftByRebase,
		e.findProvidedFiles,
		e.findBadSubmodules,
		e.findUndoneChanges,
		e.findChangesTakenOff,
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, fmt.Errorf("examine the change: %w", err)
		}
	}
	var refusal Refusal
	for _, p := range e.problems {
		if p.Path != "" && c.Allow.Cover(p.Path) {
			overruled = append(overruled, p.Path)
		} else {
			refusal.Problems = append(refusal.Problems, p)
		}
	}
	if len(refusal.Problems) > 0 {
		return nil, &refusal
	}
	slices.Sort(overruled)
	return slices.Compact(overruled), nil
}

// report notes a problem, unless its path has one already.
func (e *examination) report(p Problem) {
	known := slices.ContainsFunc(e.problems, func(other Problem) bool { return other.Path == p.Path })
	if !known || p.Kind == LostWork {
		e.problems = append(e.problems, p)
	}
}

// isFromUpstream reports whether a change's result is what a branch that the work may have merged has there.
func (e *examination) isFromUpstream(ctx context.Context, change gitcmd.Change) (bool, error) {
	for _, tip := range e.Upstream {
		entry, err := e.git.EntryAt(ctx, tip, change.Path)
		if err != nil || entry == change.To {
			return err == nil, err
		}
	}
	return false, nil
}

// findProvidedFiles looks for files and edits that Lodestar or set-up put into the worktree.
func (e *examination) findProvidedFiles(ctx context.Context) error {
	if e.Checkout == "" {
		return nil
	}
	provided, err := worktree.ProvidedIn(e.Checkout)
	if err != nil {
		return err
	}
	for _, change := range e.changes {
		if change.From != "" && change.To.IsBlob() && provided.Edited(change.Path) {
			if err := e.examineSetUpEdit(ctx, provided, change); err != nil {
				return err
			}
		}
		root := provided.Root(change.Path)
		reported := slices.ContainsFunc(e.problems, func(p Problem) bool { return p.Path == root })
		if change.From != "" || root == "" || reported {
			continue
		}
		upstream, err := e.isFromUpstream(ctx, change)
		if err != nil {
			return err
		}
		if e.Allow.Cover(change.Path) {
			root = change.Path
		}
		if !upstream {
			e.report(Problem{Kind: Provided, Path: root})
		}
	}
	return nil
}

func (e *examination) examineSetUpEdit(ctx context.Context, provided worktree.Provided, change gitcmd.Change) error {
	contents, err := e.read(ctx, []gitcmd.Entry{change.To})
	if err != nil || !provided.Wrote(change.Path, contents[change.To.ID()]) {
		return err
	}
	upstream, err := e.isFromUpstream(ctx, change)
	if err != nil || upstream {
		return err
	}
	e.report(Problem{Kind: SetUpEdit, Path: change.Path, Commit: e.Old})
	return nil
}
