package admission

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
)

// Reverted is a branch's tip with commits on top that revert its strays. No ref points to it yet.
type Reverted struct {
	Tip string
	// Done lists the strays that were reverted. Left lists those that need a person, because other work has changed or
	// made the same lines. Check refuses a tree that has them.
	Done, Left []Stray
}

// Revert takes the overruled solutions out of tip, and puts the reinstated ones back. other, if set, is about to be
// merged with tip, so what it has reverted is not reverted again. commit makes a commit of a tree.
func (r Rivals) Revert(
	ctx context.Context, gitDir, tip, other string, commit func(tree, parent, message string) (string, error),
) (Reverted, error) {
	git := gitcmd.At(gitDir)
	result := Reverted{Tip: tip}
	reverted, err := r.revertsIn(ctx, git, strings.Fields(tip+" "+other)...)
	if err != nil {
		return result, err
	}
	strays, err := r.strays(ctx, git, reverted)
	if err != nil {
		return result, err
	}
	for _, stray := range strays {
		present, err := git.IsAncestor(ctx, stray.Commit, tip)
		if err != nil {
			return result, err
		}
		if !present {
			continue
		}
		tree, sure, err := treeWithout(ctx, git, result.Tip, stray.Commit, reverted)
		if err != nil {
			return result, err
		}
		if !sure {
			result.Left = append(result.Left, stray)
			continue
		}
		result.Tip, err = commit(tree, result.Tip, stray.message())
		if err != nil {
			return result, err
		}
		reverted[stray.Commit] = append(reverted[stray.Commit], result.Tip)
		result.Done = append(result.Done, stray)
	}
	return result, nil
}

func (s Stray) message() string {
	subject := "Take out the overruled solution of " + s.Task
	if s.Reinstates {
		subject = "Put back the solution of " + s.Task + " that stands"
	}
	return fmt.Sprintf("%s\n\nThis reverts commit %s.", subject, s.Commit)
}

// treeWithout returns the tree of tip without a commit's change, if that takes nothing from any other commit.
func treeWithout(
	ctx context.Context, git gitcmd.Git, tip, commit string, reverted reverts,
) (tree string, sure bool, err error) {
	undone, err := git.TrialCommit(ctx, commit+"^", commit)
	if err != nil {
		return "", false, err
	}
	tree, _, clean, err := git.MergeTree(ctx, tip, undone)
	if err != nil || !clean {
		return "", false, err
	}
	// Git merges two equal changes into one, and a revert of either would take both.
	parallel, err := madeBeside(ctx, git, tip, commit, tree)
	if err != nil {
		return "", false, err
	}
	for _, other := range parallel {
		if len(reverted.of(other)) > 0 {
			continue
		}
		before, err := lacking(ctx, git, tip, other+"^", other)
		if err != nil {
			return "", false, err
		}
		after, err := lacking(ctx, git, tree, other+"^", other)
		if err != nil {
			return "", false, err
		}
		if slices.ContainsFunc(after, func(path string) bool { return !slices.Contains(before, path) }) {
			return "", false, nil
		}
	}
	return tree, true, nil
}

// madeBeside returns the commits of tip that came neither before a commit nor after it, and that change a path in
// which tree differs from tip. Reverts are left out.
func madeBeside(ctx context.Context, git gitcmd.Git, tip, commit, tree string) ([]string, error) {
	changes, err := git.Diff(ctx, tip, tree)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	var request strings.Builder
	request.WriteString(tip + "\n^" + commit + "\n--\n")
	for _, change := range changes {
		request.WriteString(change.Path + "\n")
	}
	touching, err := git.WithEnv("GIT_LITERAL_PATHSPECS=1").WithInput(request.String()).Line(ctx,
		"rev-list", "--full-history", "--min-parents=1", "--no-merges",
		"--invert-grep", "--grep=This reverts", "--stdin")
	if err != nil {
		return nil, err
	}
	later, err := git.Line(ctx, "rev-list", "--ancestry-path", tip, "^"+commit, "--")
	isLater := func(other string) bool { return strings.Contains(later, other) }
	return slices.DeleteFunc(strings.Fields(touching), isLater), err
}
