package admission

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"lodestar/internal/gitcmd"
)

// Rivals are the solutions of a plan's tasks that lost to another clone's.
type Rivals struct {
	Plan      string
	Solutions []Rival
	// Recorded is the work that stands, and Upstream has commits whose history is the target's.
	Recorded []Work
	Upstream []string
}

// Rival is an overruled solution: Commit alone, or with a Base what its task committed since then.
type Rival struct {
	Task, Base, Commit string
	// Reinstated says that it stands after all.
	Reinstated bool
}

// Stray is a commit whose change has to be reverted: part of an overruled solution, or the revert of a reinstated one.
type Stray struct {
	Task, Commit string
	Reinstates   bool
}

// reverts maps the name of a commit, which may be abbreviated, to the commits that say that they revert it.
type reverts map[string][]string

var revertLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^This reverts commit ([0-9a-f]{7,})`)
})

// revertsIn reads git's own note of a revert, so that one made by hand counts too.
func (r Rivals) revertsIn(ctx context.Context, git gitcmd.Git, tips ...string) (reverts, error) {
	args := []string{"rev-list", "--ignore-missing", "--no-commit-header", "--format=%H %B%x00", "--grep=This reverts"}
	out, err := git.Line(ctx, slices.Concat(args, tips, []string{"--not"}, r.Upstream, []string{"--"})...)
	found := reverts{}
	for entry := range strings.SplitSeq(out, "\x00") {
		commit, message, _ := strings.Cut(strings.TrimSpace(entry), " ")
		for _, match := range revertLine().FindAllStringSubmatch(message, -1) {
			found[match[1]] = append(found[match[1]], commit)
		}
	}
	return found, err
}

// of returns the reverts of a commit that have not been reverted in turn.
func (r reverts) of(commit string) []string {
	var live []string
	for name, commits := range r {
		if !strings.HasPrefix(commit, name) {
			continue
		}
		for _, revert := range commits {
			if revert != commit && len(r.of(revert)) == 0 {
				live = append(live, revert)
			}
		}
	}
	slices.Sort(live)
	return live
}

// strays returns what has not been reverted and should be, in the order in which to revert it. A commit in the result
// need not be on any branch.
func (r Rivals) strays(ctx context.Context, git gitcmd.Git, reverted reverts) ([]Stray, error) {
	var overruled, reinstating []Stray
	for _, rival := range r.Solutions {
		commits, err := r.commitsOf(ctx, git, rival)
		if err != nil {
			return nil, err
		}
		for _, commit := range commits {
			live := reverted.of(commit)
			if !rival.Reinstated && len(live) == 0 {
				overruled = append(overruled, Stray{Task: rival.Task, Commit: commit})
			}
			if !rival.Reinstated {
				continue
			}
			for _, revert := range live {
				reinstating = append(reinstating, Stray{Task: rival.Task, Commit: revert, Reinstates: true})
			}
		}
	}
	return newestFirst(ctx, git, r.Upstream, overruled, reinstating)
}

// newestFirst joins groups of strays, with each commit once, and within its group before its ancestors.
func newestFirst(ctx context.Context, git gitcmd.Git, upstream []string, groups ...[]Stray) ([]Stray, error) {
	var sorted []Stray
	for _, group := range groups {
		if len(group) == 0 {
			continue
		}
		args := []string{"rev-list", "--ignore-missing", "--topo-order"}
		byCommit := map[string]Stray{}
		for _, stray := range group {
			args = append(args, stray.Commit)
			byCommit[stray.Commit] = stray
		}
		out, err := git.Line(ctx, slices.Concat(args, []string{"--not"}, upstream, []string{"--"})...)
		if err != nil {
			return nil, err
		}
		for commit := range strings.FieldsSeq(out) {
			if stray, found := byCommit[commit]; found {
				sorted = append(sorted, stray)
			}
		}
	}
	return sorted, nil
}

// commitsOf returns the commits of a solution that this clone has. In a worktree that tasks share, it passes over
// those of other tasks, as recording the solution did.
func (r Rivals) commitsOf(ctx context.Context, git gitcmd.Git, rival Rival) ([]string, error) {
	known, err := git.HasCommit(ctx, rival.Commit)
	if err != nil || !known {
		return nil, err
	}
	if rival.Base == "" {
		return []string{rival.Commit}, nil
	}
	const noOwner = "/"
	const format = "--format=%H %(trailers:key=Lodestar-Plan,valueonly,separator=%x2C)/" +
		"%(trailers:key=Lodestar-Task,valueonly,separator=%x2C)"
	args := []string{"rev-list", "--ignore-missing", "--first-parent", "--no-merges", "--no-commit-header", format}
	args = append(args, rival.Commit, "--not", rival.Base)
	out, err := git.Line(ctx, slices.Concat(args, r.Upstream, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	var commits []string
	passedOthers := false
	for line := range strings.Lines(out) {
		commit, owner, _ := strings.Cut(strings.TrimSpace(line), " ")
		i := slices.IndexFunc(r.Recorded, func(w Work) bool { return w.Commit == commit })
		if i >= 0 && r.Recorded[i].Task == rival.Task && !rival.Reinstated {
			break // from here on it is the solution that stands
		}
		if i >= 0 && r.Recorded[i].Task != rival.Task && owner == noOwner {
			passedOthers = true
		}
		if owner == r.Plan+"/"+rival.Task || owner == noOwner && !passedOthers {
			commits = append(commits, commit)
		}
	}
	return commits, nil
}

// findOverruledWork looks for the changes of solutions that lost, and for the lack of those that were reinstated.
func (e *examination) findOverruledWork(ctx context.Context) error {
	if len(e.Rivals.Solutions) == 0 {
		return nil
	}
	reverted, err := e.Rivals.revertsIn(ctx, e.git, e.Source)
	if err != nil {
		return err
	}
	strays, err := e.Rivals.strays(ctx, e.git, reverted)
	if err != nil {
		return err
	}
	for _, stray := range strays {
		if err := e.examineStray(ctx, stray); err != nil {
			return err
		}
	}
	return nil
}

// examineStray reports the paths that may still have a stray's change. Where the commit is not in the history, as
// after a rebase, those are the ones that are just as it left them.
func (e *examination) examineStray(ctx context.Context, stray Stray) error {
	inHistory, err := e.git.IsAncestor(ctx, stray.Commit, e.Source)
	if err != nil {
		return err
	}
	changes, err := e.git.Diff(ctx, stray.Commit+"^", stray.Commit)
	if err != nil {
		return err
	}
	kind := Overruled
	if stray.Reinstates {
		kind = NotReinstated
	}
	for _, change := range changes {
		now, err := e.git.EntryAt(ctx, e.Source, change.Path)
		if err != nil {
			return err
		}
		if now == change.From || !inHistory && now != change.To {
			continue
		}
		stands, err := e.isAsRecorded(ctx, stray, change.Path, now)
		if err != nil {
			return err
		}
		if !stands {
			problem := Problem{Kind: kind, Path: change.Path, Task: stray.Task, Commit: stray.Commit}
			e.problems = append(e.problems, problem)
		}
	}
	return nil
}

// isAsRecorded reports whether a path is as recorded work left it that owes nothing to a stray.
func (e *examination) isAsRecorded(ctx context.Context, stray Stray, path string, now gitcmd.Entry) (bool, error) {
	for _, w := range e.Rivals.Recorded {
		known, err := e.git.HasCommit(ctx, w.Commit)
		if err != nil {
			return false, err
		}
		if !known {
			continue
		}
		entry, err := e.git.EntryAt(ctx, w.Commit, path)
		if err != nil {
			return false, err
		}
		if entry != now {
			continue
		}
		builtOnIt, err := e.git.IsAncestor(ctx, stray.Commit, w.Commit)
		if err != nil || !builtOnIt {
			return err == nil, err
		}
	}
	return false, nil
}
