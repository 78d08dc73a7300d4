package workspace

import (
	"context"
	"errors"
	"slices"

	"lodestar/internal/gitcmd"
	"lodestar/internal/workspace/admission"
	"lodestar/worktree"
)

// TaskStep is one commit of a merge that keeps a commit for each task.
type TaskStep struct {
	// Task is empty for a run of commits that no task made.
	Task string
	// Commits are those that the step replaces, parents first.
	Commits []Commit
	Tree    string
	// last is the position of the last of them among the plan's commits.
	last int
}

// splitting divides the result of a merge among the tasks.
type splitting struct {
	git     gitcmd.Git
	result  admission.Candidate
	commits []WorkCommit
	steps   []TaskStep
}

// SplitByTask divides the change that a merge makes into one step for each task, in the order in which their work
// reached the plan's branch. The last step has the tree of result. The trees before it pass admission too, and lack the
// files that a later step would only delete again, whose paths it returns.
func (w *Workspace) SplitByTask(
	ctx context.Context, commits []WorkCommit, result admission.Candidate,
) (steps []TaskStep, leftOut []string, err error) {
	result.GitDir = w.state.Git.CommonDir()
	s := &splitting{git: w.Git(), result: result, commits: commits, steps: groupByTask(commits)}
	if len(s.steps) == 0 {
		return nil, nil, nil
	}
	if err := s.applySteps(ctx); err != nil {
		return nil, nil, err
	}
	if err := s.replaceRefused(ctx); err != nil {
		return nil, nil, err
	}
	leftOut, err = s.leaveOutDeleted(ctx)
	return s.steps, leftOut, err
}

// groupByTask passes over merges: what they bring is on the target already, or is in commits that are listed too.
func groupByTask(commits []WorkCommit) []TaskStep {
	var steps []TaskStep
	stepOf := map[string]int{}
	for position, commit := range commits {
		if len(commit.Parents) != 1 {
			continue
		}
		i, known := stepOf[commit.Task]
		if !known || commit.Task == "" && i != len(steps)-1 {
			i = len(steps)
			stepOf[commit.Task] = i
			steps = append(steps, TaskStep{Task: commit.Task})
		}
		steps[i].Commits = append(steps[i].Commits, commit.Commit)
		steps[i].last = position
	}
	return steps
}

// applySteps gives each step the tree that results from applying its commits to the one before.
func (s *splitting) applySteps(ctx context.Context) error {
	tree := s.result.Old
	final := len(s.steps) - 1
	for i := range s.steps[:final] {
		var conflicts []string
		for _, commit := range s.steps[i].Commits {
			applied, conflicting, err := s.apply(ctx, commit, tree)
			if err != nil {
				return err
			}
			tree, conflicts = applied, append(conflicts, conflicting...)
		}
		if len(conflicts) > 0 {
			resolved, err := s.resolvedAfter(ctx, s.steps[i].last)
			if err != nil {
				return err
			}
			tree, err = s.takePaths(ctx, tree, resolved, conflicts)
			if err != nil {
				return err
			}
		}
		s.steps[i].Tree = tree
	}
	s.steps[final].Tree = s.result.Tree
	return nil
}

// apply is a cherry-pick of a commit onto a tree.
func (s *splitting) apply(ctx context.Context, commit Commit, tree string) (string, []string, error) {
	// Before 2.40, merge-tree cannot be given a base, so the tree is made a child of it.
	ours, err := s.git.TrialCommit(ctx, tree, commit.Parents[0])
	if err != nil {
		return "", nil, err
	}
	applied, conflicts, _, err := s.git.MergeTree(ctx, ours, commit.ID)
	return applied, conflicts, err
}

// resolvedAfter returns the first tree, from a position on, in which the plan's branch has no conflict with the target
// and no task is half done. It shows how a conflict was resolved.
func (s *splitting) resolvedAfter(ctx context.Context, position int) (string, error) {
	begun := map[string]bool{}
	for i, commit := range s.commits {
		begun[commit.ID] = true
		halfDone := func(step TaskStep) bool { return begun[step.Commits[0].ID] && step.last > i }
		if i < position || slices.ContainsFunc(s.steps, halfDone) {
			continue
		}
		tree, _, clean, err := s.git.MergeTree(ctx, s.result.Old, commit.ID)
		if err != nil || clean {
			return tree, err
		}
	}
	return s.result.Tree, nil
}

// replaceRefused gives the paths that admission refuses in a step the content that they have in the end.
func (s *splitting) replaceRefused(ctx context.Context) error {
	for i := range s.steps[:len(s.steps)-1] {
		candidate := s.result
		candidate.Tree = s.steps[i].Tree
		_, err := admission.Check(ctx, candidate)
		refusal, refused := errors.AsType[*admission.Refusal](err)
		if refused {
			s.steps[i].Tree, err = s.takePaths(ctx, candidate.Tree, s.result.Tree, refusal.Paths())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// leaveOutDeleted takes out the files that one step adds and a later one deletes, unless they are allowed. They may
// have been deleted because they must not be published.
func (s *splitting) leaveOutDeleted(ctx context.Context) ([]string, error) {
	var leftOut []string
	for i := len(s.steps) - 2; i >= 0; i-- {
		step := &s.steps[i]
		deleted, err := s.git.Diff(ctx, step.Tree, s.steps[i+1].Tree, "--find-renames", "--diff-filter=D")
		if err != nil {
			return nil, err
		}
		var unwanted []gitcmd.Change
		for _, change := range deleted {
			onTarget, err := s.git.EntryAt(ctx, s.result.Old, change.Path)
			if err != nil {
				return nil, err
			}
			if onTarget == "" && !s.result.Allow.Cover(change.Path) {
				unwanted = append(unwanted, change)
				leftOut = append(leftOut, change.Path)
			}
		}
		step.Tree, err = s.change(ctx, step.Tree, unwanted)
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(leftOut)
	return slices.Compact(leftOut), nil
}

// takePaths returns a tree with these files and folders as another tree has them.
func (s *splitting) takePaths(ctx context.Context, tree, from string, paths worktree.Paths) (string, error) {
	changes, err := s.git.Diff(ctx, tree, from)
	if err != nil {
		return "", err
	}
	return s.change(ctx, tree, slices.DeleteFunc(changes, func(c gitcmd.Change) bool { return !paths.Cover(c.Path) }))
}

// change returns a tree with changes made to it.
func (s *splitting) change(ctx context.Context, tree string, changes []gitcmd.Change) (string, error) {
	if len(changes) == 0 {
		return tree, nil
	}
	git, remove, err := s.git.WithTempIndex()
	if err != nil {
		return "", err
	}
	defer remove()
	if err := git.Run(ctx, "read-tree", "--no-recurse-submodules", tree); err != nil {
		return "", err
	}
	var entries []string
	for _, change := range changes {
		entry := string(change.To)
		if entry == "" {
			entry = "0 " + change.From.ID() // mode 0 removes the path
		}
		entries = append(entries, entry+"\t"+change.Path)
	}
	if err := git.WithFields(entries).Run(ctx, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return git.Line(ctx, "write-tree")
}
