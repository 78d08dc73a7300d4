package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/state"
	"lodestar/internal/workspace/admission"
	"lodestar/plan"
)

// claimPins names the refs, each ending in a lease's id, that say where the plan's branch stood when a claim ended
// without its task being done. No record says that, so only this clone knows it.
const claimPins = "claims/"

// UnacceptedWork is a run of commits that a task made on its plan's branch, that nobody has accepted, and whose changes
// the branch still has. Only a task that works in the plan's worktree commits there before it is accepted.
type UnacceptedWork struct {
	Task string
	// Base is the commit before the first of them, and Head is the last.
	Base, Head string
	// Paths are where the branch has their changes.
	Paths []string
}

// TasksOf returns the tasks that did some work, each once, oldest first.
func TasksOf(work []UnacceptedWork) (ids []string) {
	for _, run := range slices.Backward(work) {
		ids = append(ids, run.Task)
	}
	return lists.Unique(ids)
}

// PinEndOfClaim notes where a claim in the plan's worktree ends, so that its commits can be told from later ones.
func (w *Workspace) PinEndOfClaim(ctx context.Context, p *state.Plan, held *plan.Progress) error {
	if held.Start == nil || held.Branch != "" || p.IsBacklog() || p.Foreign(held.Lease.ID) {
		return nil
	}
	tip, err := w.Tip(p.Branch())
	if err != nil || tip == "" || tip == held.Start.Tip {
		return err
	}
	return w.Pin(ctx, p.ID, claimPins+held.Lease.ID, tip)
}

// CancelledWork is UnacceptedWorkOf for those of some tasks that are cancelled.
func (w *Workspace) CancelledWork(ctx context.Context, p *state.Plan, among []*plan.Node) ([]UnacceptedWork, error) {
	var cancelled []*plan.Task
	for _, n := range among {
		if n.Stored != plan.Cancelled && n.Status() != plan.Cancelled {
			continue
		}
		t, err := p.Task(n.ID)
		if err != nil {
			return nil, err
		}
		cancelled = append(cancelled, t)
	}
	return w.UnacceptedWorkOf(ctx, p, cancelled)
}

// UnacceptedWorkOf returns what tasks have left on their plan's branch since they were last verified, newest first.
func (w *Workspace) UnacceptedWorkOf(ctx context.Context, p *state.Plan, tasks []*plan.Task) ([]UnacceptedWork, error) {
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(t *plan.Task) bool { return t.Progress.Start == nil })
	if len(tasks) == 0 || p.IsBacklog() {
		return nil, nil
	}
	tip, err := w.Tip(p.Branch())
	if err != nil || tip == "" {
		return nil, err
	}
	target, err := w.Tip(p.Life.Target)
	if err != nil {
		return nil, err
	}
	rounds, err := p.RoundsOf(tasks)
	if err != nil {
		return nil, err
	}
	s := &unacceptedSearch{Workspace: w, plan: p, tip: tip, target: target, lines: map[string][]branchCommit{}}
	for i, t := range tasks {
		if err := s.addTask(ctx, t, rounds[i]); err != nil {
			return nil, err
		}
	}
	return s.remaining(ctx)
}

// unacceptedSearch gathers the commits that tasks made on a plan's branch, at tip, without being accepted.
type unacceptedSearch struct {
	*Workspace
	plan        *state.Plan
	tip, target string
	// lines has the plan's commits from each commit that was asked for.
	lines map[string][]branchCommit
	found []unacceptedCommit
}

// unacceptedCommit is a commit with its task. depth counts the plan's commits up to it.
type unacceptedCommit struct {
	branchCommit
	task  string
	depth int
}

func (s *unacceptedSearch) addTask(ctx context.Context, t *plan.Task, rounds []plan.Progress) error {
	for _, round := range rounds {
		if round.Status == plan.Verified {
			break
		}
		if round.Branch != "" || round.Start.Tip == "" || round.Unchanged() {
			continue
		}
		if err := s.addRound(ctx, t, round); err != nil {
			return err
		}
	}
	return nil
}

// addRound adds the commits of one round in the plan's worktree. If the branch was rewritten since, those are the
// commits as they were made.
func (s *unacceptedSearch) addRound(ctx context.Context, t *plan.Task, round plan.Progress) error {
	end, commits, err := s.endOf(ctx, &round)
	if err != nil || len(commits) == 0 {
		return err
	}
	older, err := s.commitsBefore(ctx, round.Start.Tip, commits)
	if err != nil {
		return err
	}
	work := &taskWork{Workspace: s.Workspace, plan: s.plan, task: t, rounds: []plan.Progress{round}}
	work.rounds[0].Commit = end
	claims, err := work.claimsOn(commits)
	if err != nil {
		return err
	}
	owner, newest := work.owner(), indexOf(commits, end)
	if newest >= 0 && round.Done != nil && commits[newest].owner != madeByHand {
		owner = commits[newest].owner // the task may have had another id then
	}
	for i, commit := range commits {
		if i < newest || older[commit.id] || commit.merge {
			continue
		}
		// A claim with no known end would take in every later commit that was made by hand.
		byHolder := commit.owner == madeByHand && newest >= 0 && isOwn(claims, i)
		if round.Done == nil && isInFinishedClaim(claims, i) {
			byHolder = false
		}
		if commit.owner == owner || byHolder {
			s.found = append(s.found, unacceptedCommit{branchCommit: commit, task: t.ID, depth: len(commits) - i})
		}
	}
	return nil
}

// endOf returns the commit at which a round ended, or "" if this clone does not know or lacks it, and a line of the
// plan's commits that has the round's.
func (s *unacceptedSearch) endOf(ctx context.Context, round *plan.Progress) (string, []branchCommit, error) {
	end := round.Commit
	if round.Done == nil {
		pinned, err := s.state.Tip(state.KeepPrefix + s.plan.ID + "/" + claimPins + round.Lease.ID)
		if err != nil {
			return "", nil, err
		}
		end = string(pinned)
	}
	line, err := s.lineFrom(ctx, s.tip)
	if err != nil || end == "" || indexOf(line, end) >= 0 {
		return end, line, err
	}
	has, err := s.Git().HasCommit(ctx, end)
	if err != nil || !has {
		return "", line, err
	}
	line, err = s.lineFrom(ctx, end)
	return end, line, err
}

// lineFrom returns the plan's commits from a commit, newest first.
func (s *unacceptedSearch) lineFrom(ctx context.Context, commit string) (line []branchCommit, err error) {
	line, known := s.lines[commit]
	if !known {
		line, err = s.firstParents(ctx, commit, s.plan.Life.Base, s.target)
		s.lines[commit] = line
	}
	return line, err
}

// commitsBefore returns those of a line of commits that were there when a claim began at start, or are copies of such.
func (s *unacceptedSearch) commitsBefore(
	ctx context.Context, start string, line []branchCommit,
) (map[string]bool, error) {
	older := map[string]bool{}
	if start == line[len(line)-1].parent {
		return older, nil
	}
	first := indexOf(line, start)
	newer := line[:max(first, 0)]
	if first < 0 {
		has, err := s.Git().HasCommit(ctx, start)
		if err != nil || !has {
			return older, err
		}
		out, err := s.Git().Line(ctx, "rev-list", "--cherry-pick", "--right-only", start+"..."+line[0].id, "--")
		if err != nil {
			return nil, err
		}
		newer = slices.DeleteFunc(slices.Clone(line), func(c branchCommit) bool { return !strings.Contains(out, c.id) })
	}
	for _, commit := range line {
		older[commit.id] = true
	}
	for _, commit := range newer {
		delete(older, commit.id)
	}
	return older, nil
}

func indexOf(commits []branchCommit, id string) int {
	return slices.IndexFunc(commits, func(commit branchCommit) bool { return commit.id == id })
}

// isInFinishedClaim reports whether the commit at an index was made during a claim that another task finished.
func isInFinishedClaim(claims []claimSpan, i int) bool {
	return slices.ContainsFunc(claims, func(claim claimSpan) bool {
		return !claim.own && claim.newest >= 0 && claim.newest <= i && i < claim.start
	})
}

// remaining joins the commits that were found into runs, and returns those whose changes are still on the branch.
func (s *unacceptedSearch) remaining(ctx context.Context) ([]UnacceptedWork, error) {
	if len(s.found) == 0 {
		return nil, nil
	}
	remains, err := admission.RemainsAt(ctx, s.Git(), s.tip, s.plan.Life.Base, s.target)
	if err != nil {
		return nil, err
	}
	var left []UnacceptedWork
	for _, run := range s.runs(remains) {
		var ids []string
		for _, commit := range run {
			ids = append(ids, commit.id)
		}
		work := UnacceptedWork{Task: run[0].task, Base: run[len(run)-1].parent, Head: run[0].id}
		work.Paths, err = remains.Paths(ctx, work.Base, ids)
		if err != nil {
			return nil, err
		}
		if len(work.Paths) > 0 {
			left = append(left, work)
		}
	}
	return left, nil
}

// runs returns each task's unbroken runs of commits, all newest first. Reverting one of the commits is no work of its
// own, even if it was done during a claim.
func (s *unacceptedSearch) runs(remains *admission.Remains) (runs [][]unacceptedCommit) {
	passOver := map[string]bool{}
	for _, commit := range s.found {
		for _, revert := range remains.RevertsOf(commit.id) {
			passOver[revert] = true
		}
	}
	slices.SortStableFunc(s.found, func(a, b unacceptedCommit) int { return cmp.Compare(b.depth, a.depth) })
	var newer unacceptedCommit
	for _, commit := range s.found {
		if passOver[commit.id] {
			continue
		}
		passOver[commit.id] = true // two rounds may have found it
		if newer.parent != commit.id || newer.task != commit.task {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], commit)
		newer = commit
	}
	return runs
}
