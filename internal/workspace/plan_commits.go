package workspace

import (
	"cmp"
	"context"
	"slices"

	"lodestar/internal/state"
	"lodestar/plan"
)

// WorkCommit is a commit that was made for a plan.
type WorkCommit struct {
	Commit
	// Task is empty for a commit that no task made, such as a refresh or a person's correction.
	Task string
	// Agent is the id of whoever held the task then, where the state says so.
	Agent string
}

// PlanCommits returns the commits that a plan has put on its branch up to tip, parents first, each with its task.
func (w *Workspace) PlanCommits(ctx context.Context, p *state.Plan, tip string) ([]WorkCommit, error) {
	tasks, err := p.Tasks()
	if err != nil {
		return nil, err
	}
	notOwn, err := w.commitsOfTarget(ctx, &p.Plan, tasks, tip)
	if err != nil {
		return nil, err
	}
	listed, err := w.listCommits(ctx, tip, notOwn)
	if err != nil {
		return nil, err
	}
	landings := map[string]string{}
	for i := range tasks {
		landings[tasks[i].Progress.LandingCommit()] = tasks[i].ID
	}
	commits := make([]WorkCommit, len(listed))
	for i, commit := range listed {
		commits[i] = WorkCommit{Commit: commit, Task: landings[commit.ID]}
		if trailers := commit.Trailers(); trailers.Plan == p.ID && p.Node(trailers.Task) != nil {
			commits[i].Task = cmp.Or(commits[i].Task, trailers.Task)
		}
	}
	isPlain := func(commit WorkCommit) bool { return commit.Task == "" && commit.Trailers().Plan == "" }
	if !slices.ContainsFunc(commits, isPlain) {
		return commits, nil
	}
	sharing := slices.DeleteFunc(tasks, func(t plan.Task) bool { return t.Progress.Branch != "" })
	made, err := w.commitsOfHolders(ctx, p, sharing, notOwn)
	if err != nil {
		return nil, err
	}
	for i, commit := range commits {
		if own, found := made[commit.ID]; found && isPlain(commit) {
			commits[i] = own
		}
	}
	return commits, nil
}

// CommitsLanded returns the commits of a task's own branch that its landing replaced.
func (w *Workspace) CommitsLanded(ctx context.Context, progress *plan.Progress) ([]Commit, error) {
	if progress.Move == nil {
		return nil, nil
	}
	return w.listCommits(ctx, progress.Move.Source, []string{progress.Move.Old, progress.FromTarget}, "--first-parent")
}

// commitsOfTarget returns commits whose history is the target's, and so no work of the plan whose branch is at tip.
func (w *Workspace) commitsOfTarget(
	ctx context.Context, p *plan.Plan, tasks []plan.Task, tip string,
) ([]string, error) {
	commits := []string{p.Life.Base, p.Life.Origin}
	if p.Life.Move != nil {
		commits = append(commits, p.Life.Move.Old)
	}
	for i := range tasks {
		commits = append(commits, tasks[i].Progress.FromTarget)
	}
	if p.IsBacklog() || p.Life.Target == "" {
		return commits, nil
	}
	target, err := w.Tip(p.Life.Target)
	if err != nil {
		return nil, err
	}
	mergedWithHistory, err := w.IsAncestor(ctx, tip, target)
	if err != nil || mergedWithHistory {
		return commits, err
	}
	return append(commits, target), nil
}

// FindWork returns a commit as work of a plan, on its branch or on a task's own. It returns nil if it is not that.
func (w *Workspace) FindWork(ctx context.Context, p *state.Plan, commit string) (*WorkCommit, error) {
	tip, err := w.TipOfWork(&p.Plan)
	if err != nil {
		return nil, err
	}
	onBranch, err := w.PlanCommits(ctx, p, tip)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(onBranch, func(c WorkCommit) bool { return c.ID == commit }); i >= 0 {
		return &onBranch[i], nil
	}
	tasks, err := p.Tasks()
	if err != nil {
		return nil, err
	}
	notOwn, err := w.commitsOfTarget(ctx, &p.Plan, tasks, tip)
	if err != nil {
		return nil, err
	}
	made, err := w.commitsOfHolders(ctx, p, tasks, notOwn)
	if own, found := made[commit]; found {
		return &own, nil
	}
	return nil, err
}

// TipOfWork returns the tip of a plan's branch, or the one that was merged. This clone may lack that commit.
func (w *Workspace) TipOfWork(p *plan.Plan) (string, error) {
	switch {
	case p.IsBacklog():
		return "", nil
	case p.Life.Move != nil:
		return p.Life.Move.Source, nil
	}
	return w.Tip(p.Branch())
}

// attempt is the stretch of a branch that was added while a task was held.
type attempt struct {
	task, agent string
	// Its commits are in the history of end, and of none of before.
	end    string
	before []string
}

// commitsOfHolders finds the commits that were made while these tasks were held. Where attempts overlap, as in a shared
// worktree, a commit belongs to the shortest one.
func (w *Workspace) commitsOfHolders(
	ctx context.Context, p *state.Plan, tasks []plan.Task, notOwn []string,
) (map[string]WorkCommit, error) {
	attempts, err := w.attemptsAt(p, tasks)
	if err != nil {
		return nil, err
	}
	made := map[string]WorkCommit{}
	shortest := map[string]int{}
	for _, a := range attempts {
		commits, err := w.listCommits(ctx, a.end, slices.Concat(a.before, notOwn))
		if err != nil {
			return nil, err
		}
		for _, commit := range commits {
			length, taken := shortest[commit.ID]
			if taken && length <= len(commits) {
				continue
			}
			if trailers := commit.Trailers(); trailers.Plan != "" && trailers.Task != a.task {
				continue
			}
			shortest[commit.ID] = len(commits)
			made[commit.ID] = WorkCommit{Commit: commit, Task: a.task, Agent: a.agent}
		}
	}
	return made, nil
}

// attemptsAt lists the attempts at these tasks. A task's record has only its last, so the others come from history.
func (w *Workspace) attemptsAt(p *state.Plan, tasks []plan.Task) ([]attempt, error) {
	wanted := map[string]bool{}
	for i := range tasks {
		wanted[tasks[i].ID] = true
	}
	past, err := p.PastProgress(wanted)
	if err != nil {
		return nil, err
	}
	var attempts []attempt
	for i := range tasks {
		t := &tasks[i]
		if t.Progress.Branch == "" {
			shared, err := w.sharedAttempts(t.ID, append([]plan.Progress{t.Progress}, past[t.ID]...))
			if err != nil {
				return nil, err
			}
			attempts = append(attempts, shared...)
			continue
		}
		own, err := w.attemptOnOwnBranch(&p.Plan, t)
		if err != nil {
			return nil, err
		}
		attempts = append(attempts, own)
	}
	return attempts, nil
}

func (w *Workspace) attemptOnOwnBranch(p *plan.Plan, t *plan.Task) (attempt, error) {
	progress := &t.Progress
	own := attempt{task: t.ID, agent: HolderOf(progress)}
	if progress.Move != nil {
		own.end, own.before = progress.Move.Source, []string{progress.Move.Old}
		return own, nil
	}
	tip, err := w.Tip(progress.Branch)
	if err != nil {
		return own, err
	}
	landsOn, err := w.Tip(p.LandsOn(t))
	if err != nil || landsOn == "" {
		return own, err
	}
	own.end, own.before = cmp.Or(tip, progress.Commit), []string{landsOn}
	return own, nil
}

// sharedAttempts reads the attempts at a task without a branch of its own from its progress, which is newest first.
func (w *Workspace) sharedAttempts(task string, history []plan.Progress) ([]attempt, error) {
	var attempts []attempt
	seen := map[plan.Start]bool{}
	// nextStart is where the attempt after this one began, and so where one that was given up ended at the latest.
	var nextStart string
	for i, progress := range history {
		start := progress.Start
		if start == nil || start.Tip == "" || progress.Branch != "" {
			continue
		}
		end := nextStart
		switch {
		case progress.Done != nil:
			end = progress.Commit
		case progress.Lease == nil:
			continue // an earlier version says how the attempt ended
		case i == 0:
			tip, err := w.Tip(start.Branch)
			if err != nil {
				return nil, err
			}
			end = tip
		}
		if seen[*start] {
			continue
		}
		seen[*start] = true
		nextStart = start.Tip
		before := []string{start.Tip}
		attempts = append(attempts, attempt{task: task, agent: HolderOf(&progress), end: end, before: before})
	}
	return attempts, nil
}

// HolderOf returns the id of the agent who finished a task, or who holds it.
func HolderOf(progress *plan.Progress) string {
	switch {
	case progress.Done != nil:
		return progress.Done.By
	case progress.Lease != nil:
		return progress.Lease.Agent
	}
	return ""
}
