package plans

import (
	"cmp"
	"context"

	"lodestar/internal/failpoint"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/messages"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/internal/workspace/admission"
	"lodestar/merge"
	"lodestar/plan"
	"lodestar/worktree"
)

// MergeRequest squashes a plan onto its target.
type MergeRequest struct {
	ops.PlanRequest
	Message  string `json:"message,omitempty" cli:"text" jsonschema:"the commit's message, instead of one made from the plan"`
	NoSquash bool   `json:"no_squash,omitempty" jsonschema:"keep one commit for each task, instead of making one for the plan"`
	DryRun   bool   `json:"dry_run,omitempty" jsonschema:"show what would happen, and change nothing"`
	Continue bool   `json:"continue,omitempty" jsonschema:"finish an interrupted merge"`
	Abort    bool   `json:"abort,omitempty" jsonschema:"undo an interrupted merge"`
	PR       bool   `json:"pr,omitempty" jsonschema:"push the branch and open or update a pull request, instead of merging here"`
	Keep     bool   `json:"keep,omitempty" jsonschema:"keep the plan's worktree and branch"`
	Force    bool   `json:"force,omitempty" jsonschema:"merge although the branch lacks commits that tasks recorded, or a pull request is open; with --pr, replace what was pushed before"`
	ops.AllowRequest
}

// Merge squashes a complete plan onto its target.
var Merge = ops.Op[MergeRequest, MergeResult]{Info: ops.Info{
	Name: "merge", Effect: ops.Destroys, Summary: "Squash a complete plan onto its target branch",
	MovesCode: true,
	Explain: `Needs every task verified or cancelled. It makes one commit on the target, or with --no-squash one for each task, from any directory, and then removes the plan's worktree and branch.
Unrelated edits in the target's checkout survive; edits or conflicts in the way refuse the merge and change nothing.
If it was interrupted, run it again, or undo it with --abort. With --pr the forge merges, and a later merge here cleans up.`,
}, Func: runMerge}

// MergeResult reports a merge.
type MergeResult struct {
	PlanID string     `json:"plan_id"`
	State  plan.State `json:"state"`
	Target string     `json:"target"`
	// TaskID is set if a backlog task is merged. State then says merged once that task is.
	TaskID string `json:"task_id,omitempty"`
	// Commit is the squash, or the last commit of --no-squash. It is empty if none was made.
	Commit string `json:"commit"`
	// Empty is true if the plan changes nothing on the target.
	Empty  bool `json:"empty,omitempty"`
	DryRun bool `json:"dry_run,omitempty"`
	// PRURL is the plan's pull request, and CIStatus sums up its checks: passing, failing, pending or none.
	PRURL    string `json:"pr_url,omitempty"`
	CIStatus string `json:"ci_status,omitempty"`
	// Files and Message are given by a dry run.
	Files   []FileStat `json:"files,omitempty"`
	Message string     `json:"message,omitempty"`
	// Subjects are those of the commits that a dry run with --no-squash would make, oldest first.
	Subjects []string `json:"subjects,omitempty"`
	// Cleanup says what became, or would become, of each of the plan's branches.
	Cleanup []ops.Cleanup `json:"cleanup"`
	// Shortfall is what the plan's tasks have left undone.
	Shortfall
}

// FileStat counts the lines that change in a file.
type FileStat struct {
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
	Binary  bool   `json:"binary,omitempty"`
}

// merging is one run of merge.
type merging struct {
	*ops.Call
	req   MergeRequest
	allow worktree.Paths
	// plan, tasks and purpose are set by load.
	plan    plan.Plan
	tasks   []plan.Task
	purpose string
	// message is the squash's.
	message string
	res     *MergeResult
}

// under returns the same merge, running under another call. Both fill in one result.
func (m *merging) under(c *ops.Call) *merging {
	derived := *m
	derived.Call = c
	return &derived
}

func runMerge(c *ops.Call, req MergeRequest) (MergeResult, error) {
	m := &merging{Call: c, req: req, res: &MergeResult{}}
	err := m.run()
	return *m.res, err
}

// run is the list of a merge's steps, which follow it in order. A step that reports done has ended the command.
func (m *merging) run() error {
	if err := m.readRequest(); err != nil {
		return err
	}
	unlock, err := m.lock()
	if err != nil {
		return err
	}
	defer unlock()
	if err := m.followTarget(); err != nil {
		return err
	}
	if err := m.State.ViewPlan(m.req.Plan, m.load); err != nil {
		return err
	}
	if err := m.writeMessage(); err != nil {
		return err
	}
	if done, err := m.resumeInterrupted(); done || err != nil {
		return err
	}
	if done, err := m.recognizeEarlierMerge(); done || err != nil {
		return err
	}
	if m.req.PR {
		return m.propose()
	}
	if err := m.requireCode(); err != nil {
		return err
	}
	if m.req.DryRun {
		return m.cannotMerge(m.preview())
	}
	move, err := m.squash()
	if err != nil {
		return m.cannotMerge(err)
	}
	return m.finish(move)
}

// readRequest checks the flags, and finds out who is calling.
func (m *merging) readRequest() error {
	modes := 0
	for _, chosen := range []bool{m.req.DryRun, m.req.Continue, m.req.Abort, m.req.PR} {
		if chosen {
			modes++
		}
	}
	if modes > 1 {
		return ops.Refuse(ops.Usage, "--dry-run, --continue, --abort and --pr exclude each other")
	}
	if m.req.NoSquash && (m.req.PR || m.req.Message != "") {
		return ops.Refuse(ops.Usage, "--no-squash gives each commit its task's message and merges here, "+
			"so it excludes --message and --pr")
	}
	allow, err := m.AllowedPaths(m.req.AllowRequest)
	if err != nil {
		return err
	}
	m.allow = allow
	return m.Identify()
}

// lock keeps other landings and merges of the plan out. A dry run needs no lock, and load refuses an invalid id.
func (m *merging) lock() (unlock func(), err error) {
	if !m.req.DryRun && plan.CheckID(m.req.Plan) == nil {
		return m.Workspace().LockMoves(m.Ctx, m.req.Plan)
	}
	return func() {}, nil
}

// load reads a plan that may be merged.
func (m *merging) load(p *state.Plan) error {
	m.plan = p.Plan
	*m.res = MergeResult{PlanID: p.ID, State: p.State(), Target: p.Life.Target, Cleanup: []ops.Cleanup{}}
	if !m.req.Abort || p.Life.State == plan.Merged {
		if err := m.requireMergeable(p); err != nil {
			return err
		}
	}
	tasks, err := p.Tasks()
	if err != nil {
		return err
	}
	doc, err := storedDocument(p)
	if err != nil {
		return err
	}
	m.tasks = tasks
	m.res.Shortfall = shortfallOf(tasks)
	m.purpose = doc.Purpose
	return nil
}

// requireMergeable applies the plan's rule, and before a merge begins also the verdicts of its reviewers.
func (m *merging) requireMergeable(p *state.Plan) error {
	err := p.CanMerge(p.Counts().Unfinished())
	switch {
	case p.Life.State == plan.Merged:
		return m.alreadyMerged(p)
	case ops.IsError[*plan.UnfinishedError](err):
		return m.incomplete(p)
	case err != nil:
		return err
	case p.Life.State == plan.Merging:
		return nil
	}
	return messages.RequireApproval(m.Call, p, "")
}

// resumeInterrupted deals with what an interrupted command left. It finishes a merge whose target has moved, even for
// --abort, since others may have built on it. Any other merge is withdrawn and, unless it is aborted, made again.
func (m *merging) resumeInterrupted() (done bool, err error) {
	if m.plan.Life.State != plan.Merging {
		return m.startAfresh()
	}
	if m.req.PR || m.req.DryRun {
		return false, &plan.StateError{Plan: m.plan.ID, State: plan.Merging}
	}
	move := m.plan.Life.Move
	moved, err := m.resumeMove(move)
	if err != nil {
		return false, err
	}
	if moved {
		if m.req.Abort {
			revert, err := m.revertCommand(move)
			if err != nil {
				return true, m.unfinished(err)
			}
			m.Warn("%s had already moved, so the merge was finished instead; to undo it: %s", m.res.Target, revert)
		}
		return true, m.finish(move)
	}
	if err := m.withdraw(move); err != nil {
		return false, err
	}
	if m.req.Abort {
		return true, nil
	}
	return false, m.keepChoicesOf(move)
}

// startAfresh is resumeInterrupted where no merge is in progress. A landing or a refresh may still have been killed.
func (m *merging) startAfresh() (done bool, err error) {
	switch {
	case m.req.Abort:
		m.Warn("plan %s has no merge in progress", m.plan.ID)
		return true, nil
	case m.req.Continue:
		refusal := ops.Refuse(ops.WrongState, "plan %s has no merge in progress", m.plan.ID)
		return false, refusal.Try(m.Command("merge", m.plan.ID))
	case m.req.DryRun:
		return false, nil
	}
	return false, m.Workspace().FollowMoves(m.Ctx, m.plan.ID)
}

// resumeMove reports whether an interrupted merge is on the target, and brings the target's checkouts along if so.
func (m *merging) resumeMove(move *plan.Move) (bool, error) {
	if move == nil || move.New == move.Old {
		return false, nil
	}
	moved, err := m.Workspace().ResumeMove(m.Ctx, m.res.Target, move)
	if moved && err != nil {
		return true, m.unfinished(err)
	}
	return moved, m.cannotMerge(err)
}

// withdraw takes back an interrupted merge that is not on the target.
func (m *merging) withdraw(move *plan.Move) error {
	if move != nil {
		// The clean-up may have deleted the branch, and the target may have lost the squash since: to a reset, say.
		if err := m.Workspace().RestorePlanBranch(m.Ctx, &m.plan, move.Source); err != nil {
			return err
		}
	}
	return m.recordIntent(nil)
}

// requireCode refuses to squash a branch that lacks some of the plan's work.
func (m *merging) requireCode() error {
	branch := m.plan.Branch()
	tip, err := m.Workspace().Tip(branch)
	if err != nil {
		return err
	}
	if tip == "" {
		return ops.Refuse(ops.CodeMissing, "cannot merge %s: this clone lacks its branch %s; fetch or restore it",
			m.plan.ID, branch).Try(m.RestoreHint(&m.plan, m.tasks)...)
	}
	dir, err := m.Workspace().CheckoutOf(m.Ctx, branch)
	if err != nil {
		return err
	}
	if !m.req.Force {
		if err := m.requireRecordedWork(tip, dir); err != nil {
			return err
		}
	}
	if err := m.warnOfCancelledWork(tip); err != nil {
		return err
	}
	switch {
	case dir != "":
		return m.RequireCommitted(dir, tip != m.plan.Life.Base)
	case m.req.Force:
		return nil
	}
	return m.Workspace().RequireNotSwitched(m.Ctx, branch)
}

// requireRecordedWork refuses a tip that lacks commits which tasks recorded.
func (m *merging) requireRecordedWork(tip, dir string) error {
	err := m.Admit("cannot merge "+m.plan.ID, admission.Candidate{
		Old: tip, Tree: tip, Source: tip, Checkout: dir,
		Required: workspace.RecordedWork(m.tasks), Allow: workspace.AllowedIn(m.tasks, m.allow),
	})
	if ops.HasCode(err, ops.CodeMissing) {
		ops.Classify(err).Message += "; --force merges a branch that was rewritten on purpose"
	}
	return err
}

// warnOfCancelledWork warns of tasks that were cancelled after their work had been put on the plan's branch.
func (m *merging) warnOfCancelledWork(tip string) error {
	for _, t := range m.tasks {
		if t.Progress.Status != plan.Cancelled {
			continue
		}
		pinned, err := m.State.Tip(workspace.WorkPin(m.plan.ID, t.ID))
		if err != nil {
			return err
		}
		onBranch, err := m.Workspace().IsAncestor(m.Ctx, string(pinned), tip)
		if err != nil {
			return err
		}
		if onBranch {
			m.Warn("%s was cancelled, but its commit %s is on %s, and is merged unless it was reverted there",
				t.ID, phrase.Short(string(pinned)), m.plan.Branch())
		}
	}
	return nil
}

// preview reports what the squash and the clean-up would do.
func (m *merging) preview() error {
	repo := m.Workspace().Merger()
	candidate, err := repo.Prepare(m.Ctx, m.plan.Branch(), m.plan.Life.Target)
	if err != nil {
		return err
	}
	if err := repo.Obstacles(m.Ctx, candidate); err != nil {
		return err
	}
	if err := m.admitTree(candidate.Old, candidate.Source, candidate.Tree); err != nil {
		return err
	}
	stats, err := repo.Stat(m.Ctx, candidate)
	if err != nil {
		return err
	}
	m.res.DryRun = true
	m.res.Empty = candidate.Empty
	if err := m.previewMessages(candidate); err != nil {
		return err
	}
	for _, stat := range stats {
		m.res.Files = append(m.res.Files, FileStat(stat))
	}
	return m.previewRemovals(candidate.Source)
}

// squash makes the commit, checks it, records the intent and moves the target.
func (m *merging) squash() (*plan.Move, error) {
	return m.Workspace().MoveBranch(m.Ctx, workspace.Mover{
		Source: m.plan.Branch(), Target: m.res.Target, Message: m.message,
		Divide: m.divide, Check: m.checkCandidate,
		Record: func(ctx context.Context, move *plan.Move) error {
			return m.under(m.WithContext(ctx)).recordIntent(move)
		},
	})
}

// checkCandidate admits the commit that would be put on the target, and runs the checks on it.
func (m *merging) checkCandidate(candidate merge.Candidate) error {
	if err := m.admitTree(candidate.Old, candidate.Source, candidate.Commit); err != nil {
		return err
	}
	return m.runChecks(candidate)
}

// admitTree judges the tree that would follow old on the target.
func (m *merging) admitTree(old, source, tree string) error {
	candidate, err := m.toAdmit(old, source, tree)
	if err != nil {
		return err
	}
	return m.Admit("cannot merge "+m.plan.ID, candidate)
}

// toAdmit gathers what admission has to know of the tree that would follow old on the target.
func (m *merging) toAdmit(old, source, tree string) (admission.Candidate, error) {
	checkout, err := m.Workspace().CheckoutOf(m.Ctx, m.plan.Branch())
	if err != nil {
		return admission.Candidate{}, err
	}
	began, err := m.Workspace().SharedAncestor(m.Ctx, m.plan.Life.FirstBase(), old)
	if err != nil {
		return admission.Candidate{}, err
	}
	history, err := m.Workspace().TargetHistory(m.Ctx, &m.plan, m.tasks, old)
	if err != nil {
		return admission.Candidate{}, err
	}
	return admission.Candidate{
		Old: old, Tree: tree, Source: source, Checkout: checkout, Began: began, Target: history,
		Parts: workspace.RecordedWork(m.tasks), Allow: workspace.AllowedIn(m.tasks, m.allow),
	}, nil
}

// runChecks runs the checks that are set for a merge.
func (m *merging) runChecks(candidate merge.Candidate) error {
	check := checks.CandidateCheck(m.Call, &m.plan, nil, nil)
	return check(candidate)
}

// recordIntent stores the intent to move the target, which freezes the plan. Given nil, it withdraws the intent.
func (m *merging) recordIntent(move *plan.Move) error {
	return m.State.UpdatePlan(m.Ctx, m.plan.ID, func(p *state.Plan) error {
		next, verb := plan.Implementing, "abort"
		if move != nil {
			if err := m.requireMergeable(p); err != nil {
				return err
			}
			next, verb = plan.Merging, "begin"
		}
		p.Describe(m.Event("", "%s merge of %s", verb, p.ID))
		if err := p.Become(next); err != nil {
			return err
		}
		p.Life.Move = move
		m.res.State = p.State()
		return nil
	})
}

// finish does what is left once the target has moved, even if the command is interrupted.
func (m *merging) finish(move *plan.Move) error {
	last := m.under(m.Uncancelled())
	m.res.Empty = move.New == move.Old
	if m.res.Empty {
		if err := last.recordIntent(move); err != nil {
			return err
		}
		m.Warn("plan %s changes nothing on %s: it has no commits, they cancel out, or they are there already; "+
			"no commit was made", m.plan.ID, m.res.Target)
	} else {
		m.res.Commit = move.New
	}
	if err := last.handOverDependents(move); err != nil {
		return m.unfinished(err)
	}
	if err := last.cleanUp(move.Source); err != nil {
		return m.unfinished(err)
	}
	// The state changes last, so that running merge again repeats whatever a crash left undone.
	if err := last.markMerged(move); err != nil {
		return m.unfinished(err)
	}
	return nil
}

// cleanUp pins the plan's commits, so that they outlive its branches, and removes those.
func (m *merging) cleanUp(source string) error {
	if err := failpoint.Hit("merge.cleanup"); err != nil {
		return err
	}
	if err := m.Workspace().Pin(m.Ctx, m.plan.ID, "branch", source); err != nil {
		return err
	}
	if err := m.removeBranches(source); err != nil {
		return err
	}
	return failpoint.Hit("merge.conclude")
}

// markMerged stores the plan's last state.
func (m *merging) markMerged(move *plan.Move) error {
	err := m.State.UpdatePlan(m.Ctx, m.plan.ID, func(p *state.Plan) error {
		if err := m.requireMergeable(p); err != nil {
			return err
		}
		p.Describe(m.Event("", "merge %s as %s", p.ID, cmp.Or(phrase.Short(m.res.Commit), "no commit")))
		p.Life.Move = move
		p.Life.Commit = m.res.Commit
		m.res.State = plan.Merged
		return p.Become(plan.Merged)
	})
	if err != nil {
		return err
	}
	_ = m.State.CacheEndedPlans() // only a cache
	return nil
}
