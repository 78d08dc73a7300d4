package workspace

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/internal/lists"
	"lodestar/internal/state"
	"lodestar/plan"
)

// Line is a line of a file, as it stands in the commit that wrote it.
type Line struct {
	// Commit is empty if the line is not committed.
	Commit string
	// Path is relative to the top of the repository, and Number counts from 1.
	Path   string
	Number int
}

// BlameLine finds the commit that wrote a line of a file in the checkout dir. The path is relative to dir.
func (w *Workspace) BlameLine(ctx context.Context, dir, path string, number int) (Line, error) {
	git := gitcmd.In(dir)
	tracked, err := git.WithEnv("GIT_LITERAL_PATHSPECS=1").Fields(ctx, "ls-files", "-z", "--", path)
	if err != nil {
		return Line{}, err
	}
	hasHistory, err := git.HasCommit(ctx, "HEAD")
	if err != nil || len(tracked) == 0 || !hasHistory {
		return Line{Path: path, Number: number}, err
	}
	return blame(ctx, git, path, number)
}

// BlameThrough finds the commit that wrote a line in the history of source, of which the line's commit is a squash or
// a copy. It reports false if source lacks the line.
func (w *Workspace) BlameThrough(ctx context.Context, line Line, source string) (Line, bool, error) {
	scratch, remove, err := w.Scratch()
	if err != nil {
		return Line{}, false, err
	}
	defer remove()
	git := scratch.Git()
	// With source for a parent, git follows the line there across whatever the target added, moved or renamed.
	trial, err := git.TrialCommit(ctx, line.Commit, source)
	if err != nil {
		return Line{}, false, err
	}
	found, err := blame(ctx, git, line.Path, line.Number, trial)
	if err == nil && found.Commit == trial { // a hook may have formatted the line on its way
		found, err = blame(ctx, git, line.Path, line.Number, "-w", trial)
	}
	return found, found.Commit != trial, err
}

func blame(ctx context.Context, git gitcmd.Git, path string, number int, further ...string) (Line, error) {
	args := []string{"blame", "--porcelain", "--no-ignore-revs-file", fmt.Sprintf("-L%d,%[1]d", number)}
	args = append(append(args, further...), "--", path)
	out, err := git.WithConfig("core.quotePath=true").Line(ctx, args...)
	if err != nil {
		return Line{}, fmt.Errorf("find the commit of %s:%d: %w", path, number, err)
	}
	var line Line
	if _, err := fmt.Sscan(out, &line.Commit, &line.Number); err != nil {
		return Line{}, fmt.Errorf("read what git blame says of %s:%d: %w", path, number, err)
	}
	if strings.Trim(line.Commit, "0") == "" {
		line.Commit = ""
	}
	header, _, _ := strings.Cut(out, "\n\t")
	_, name, _ := strings.Cut(header, "\nfilename ")
	line.Path = name
	if strings.HasPrefix(name, `"`) {
		line.Path, err = strconv.Unquote(name)
	}
	return line, err
}

// ResolveCommit returns the commit that a name means in the directory dir, or "" if it means none.
func (w *Workspace) ResolveCommit(ctx context.Context, dir, name string) (string, error) {
	id, err := gitcmd.In(dir).Line(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}")
	if gitcmd.ExitCode(err) > 0 || strings.HasPrefix(id, "^") {
		return "", nil
	}
	return id, err
}

// IsShallow reports whether this clone's history is cut short.
func (w *Workspace) IsShallow(ctx context.Context) (bool, error) {
	answer, err := w.Git().Line(ctx, "rev-parse", "--is-shallow-repository")
	return answer == "true", err
}

// PlansWithCommit returns the plans that have a commit on a branch or under a pin, and did not begin with it.
func (w *Workspace) PlansWithCommit(ctx context.Context, commit string) ([]string, error) {
	out, err := w.Git().Line(ctx, "for-each-ref", "--format=%(refname)", "--contains", commit,
		state.KeepPrefix, BranchRefs+plan.BranchPrefix, BranchRefs+plan.TaskBranchPrefix)
	if err != nil {
		return nil, err
	}
	var plans []string
	began := map[string]bool{}
	for _, ref := range strings.Fields(out) {
		pin, isPin := strings.CutPrefix(ref, state.KeepPrefix)
		if !isPin {
			plans = append(plans, plan.OfBranch(strings.TrimPrefix(ref, BranchRefs)))
			continue
		}
		id, name, _ := strings.Cut(pin, "/")
		plans = append(plans, id)
		began[id] = began[id] || name == "base"
	}
	var later []string
	for _, id := range lists.Unique(plans) {
		if !began[id] {
			later = append(later, id)
		}
	}
	return later, nil
}
