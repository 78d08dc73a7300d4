package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lodestar/plan"
)

// branchCommit is a commit in the line of a branch's first parents.
type branchCommit struct {
	id, parent string
	// owner is PLAN/TASK as its trailers give them, and "/" for a commit that was made by hand.
	owner string
	merge bool
}

const madeByHand = "/"

func (k *taskWork) owner() string { return k.plan.ID + "/" + k.task.ID }

// firstParents lists the line of commits from tip, newest first, down to those that any of known has.
func (w *Workspace) firstParents(ctx context.Context, tip string, known ...string) ([]branchCommit, error) {
	const format = "--format=%H %P%x09%(trailers:key=Lodestar-Plan,valueonly,unfold,separator=%x2C)/" +
		"%(trailers:key=Lodestar-Task,valueonly,unfold,separator=%x2C)"
	args := []string{"rev-list", "--first-parent", "--no-commit-header", "--ignore-missing", format, tip}
	for _, commit := range known {
		if commit != "" {
			args = append(args, "^"+commit)
		}
	}
	log, err := w.Git().Line(ctx, append(args, "--")...)
	if err != nil {
		return nil, fmt.Errorf("list the commits of the work: %w", err)
	}
	var commits []branchCommit
	for line := range strings.Lines(log) {
		names, owner, _ := strings.Cut(strings.TrimSpace(line), "\t")
		ids := strings.Fields(names)
		if len(ids) > 1 { // the root commit is nobody's change
			commits = append(commits, branchCommit{id: ids[0], parent: ids[1], owner: owner, merge: len(ids) > 2})
		}
	}
	return commits, nil
}

// runsOf returns one change for each unbroken run of the chosen commits, newest first.
func runsOf(commits []branchCommit, chosen func(i int) bool) []Change {
	var runs []Change
	for i, commit := range commits {
		if !chosen(i) {
			continue
		}
		if last := len(runs) - 1; last >= 0 && runs[last].Base == commit.id {
			runs[last].Base = commit.parent
		} else {
			runs = append(runs, Change{Base: commit.parent, Head: commit.id})
		}
	}
	return runs
}

// commitsOfTask returns what the task has put on a shared branch up to tip, newest first. upstream is a commit of the
// plan's target, or "".
func (k *taskWork) commitsOfTask(ctx context.Context, tip, upstream string) ([]Change, error) {
	var origin string
	for _, round := range k.rounds {
		if round.Branch == "" {
			origin = round.Start.Tip
		} else if round.Landed != "" && round.Move != nil {
			origin = round.Move.Old
		}
	}
	if origin == "" {
		return nil, nil
	}
	if err := k.requireCommits(origin); err != nil {
		return nil, err
	}
	commits, err := k.firstParents(ctx, tip, origin, upstream)
	if err != nil {
		return nil, err
	}
	var claims []claimSpan
	if slices.ContainsFunc(commits, func(c branchCommit) bool { return c.owner == madeByHand }) {
		claims, err = k.claimsOn(commits)
		if err != nil {
			return nil, err
		}
	}
	runs := runsOf(commits, func(i int) bool {
		return commits[i].owner == k.owner() || commits[i].owner == madeByHand && isOwn(claims, i)
	})
	if !slices.ContainsFunc(commits, func(c branchCommit) bool { return c.merge }) {
		return runs, nil
	}
	for i, run := range runs {
		runs[i], err = k.withoutUpstream(ctx, run, run.Head, upstream)
		if err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// claimSpan is the part of a list of commits, newest first, that was made during one claim on a shared branch.
type claimSpan struct {
	// newest is the index of the commit that was recorded at the claim's end, or -1 if there is none in the list. start
	// is the index of the tip at its beginning, or the length of the list if that is older.
	newest, start int
	own           bool
}

// claimsOn returns the task's own claims, and then the latest claim of each other task that touches the commits.
func (k *taskWork) claimsOn(commits []branchCommit) ([]claimSpan, error) {
	tasks, err := k.plan.Tasks()
	if err != nil {
		return nil, err
	}
	position := make(map[string]int, len(commits))
	for i, commit := range commits {
		position[commit.id] = i
	}
	var claims []claimSpan
	add := func(progress *plan.Progress, own bool) {
		if progress.Start == nil || progress.Branch != "" || progress.Unchanged() {
			return
		}
		newest, ends := position[progress.Commit]
		start, begins := position[progress.Start.Tip]
		if !ends {
			newest = -1
		}
		if !begins {
			start = len(commits)
		}
		if own || begins || ends {
			claims = append(claims, claimSpan{newest: newest, start: start, own: own})
		}
	}
	for i := range k.rounds {
		add(&k.rounds[i], true)
	}
	for i := range tasks {
		if tasks[i].ID != k.task.ID {
			add(&tasks[i].Progress, false)
		}
	}
	return claims, nil
}

// isOwn reports whether the commit at an index, which has no trailers, is the task's. Of the claims during which it
// was made, it belongs to the one that ended first, or else to the one that began last.
func isOwn(claims []claimSpan, i int) bool {
	var best *claimSpan
	for _, claim := range claims {
		if i < claim.newest || i >= claim.start {
			continue
		}
		if best == nil || claim.newest > best.newest || claim.newest == best.newest && claim.start < best.start {
			best = &claim
		}
	}
	return best != nil && best.own
}
