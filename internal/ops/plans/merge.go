package plans

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"lodestar/internal/lists"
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
	DryRun   bool   `json:"dry_run,omitempty" jsonschema:"show what would happen, and change nothing"`
	Continue bool   `json:"continue,omitempty" jsonschema:"finish an interrupted merge"`
	Abort    bool   `json:"abort,omitempty" jsonschema:"undo an interrupted merge"`
	PR       bool   `json:"pr,omitempty" jsonschema:"push the branch and open or update a pull request, instead of merging here"`
	Keep     bool   `json:"keep,omitempty" jsonschema:"keep the plan's worktree and branch"`
	Force    bool   `json:"force,omitempty" jsonschema:"merge although the branch lacks commits that tasks recorded, or a pull request is open; with --pr, replace what was pushed before"`
	ops.AllowRequest
}

// MergeResult reports a merge.
type MergeResult struct {
	PlanID string     `json:"plan_id"`
	State  plan.State `json:"state"`
	Target string     `json:"target"`
	// Commit is the squash. It is empty if none was made.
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

// Merge squashes a complete plan onto its target.
var Merge = ops.Op[MergeRequest, MergeResult]{Info: ops.Info{
	Name: "merge", Effect: ops.Destroys, Summary: "Squash a complete plan onto its target branch",
	Explain: `Needs every task verified or cancelled. It makes one commit on the target, from any directory, and then removes the plan's worktree and branch.
Unrelated edits in the target's checkout survive; edits or conflicts in the way refuse the merge and change nothing.
If it was interrupted, run it again, or undo it with --abort. With --pr the forge merges, and a later merge here cleans up.`,
}, Func: runMerge}

// merging is one run of merge.
type merging struct {
	*ops.Call
	req     MergeRequest
	plan    plan.Plan
	tasks   []plan.Task
	allow   worktree.Paths
	message string
	res     MergeResult
}

func runMerge(c *ops.Call, req MergeRequest) (MergeResult, error) {
	if modes := slices.DeleteFunc([]bool{req.DryRun, req.Continue, req.Abort, req.PR}, func(on bool) bool { return !on }); len(modes) > 1 {
		return MergeResult{}, ops.Refuse(ops.Usage, "--dry-run, --continue, --abort and --pr exclude each other")
	}
	allow, err := c.AllowedPaths(req.AllowRequest)
	if err != nil {
		return MergeResult{}, err
	}
	m := &merging{Call: c, req: req, allow: allow}
	err = m.run()
	return m.res, err
}

func (m *merging) run() error {
	if err := m.Identify(); err != nil {
		return err
	}
	if !m.req.DryRun && plan.CheckID(m.req.Plan) == nil {
		unlock, err := m.Workspace().LockMoves(m.Ctx, m.req.Plan)
		if err != nil {
			return err
		}
		defer unlock()
	}
	if err := m.State.ViewPlan(m.req.Plan, m.load); err != nil {
		return err
	}
	interrupted := m.plan.Life.State == plan.Merging
	switch {
	case m.req.Abort && !interrupted:
		m.Warn("plan %s has no merge in progress", m.plan.ID)
		return nil
	case m.req.Continue && !interrupted:
		return ops.Refuse(ops.WrongState, "plan %s has no merge in progress", m.plan.ID).Try(m.Command("merge", m.plan.ID))
	case m.req.Abort:
		return m.abort()
	case interrupted && (m.req.PR || m.req.DryRun):
		return &plan.StateError{Plan: m.plan.ID, State: plan.Merging}
	case interrupted:
		return m.proceed()
	case !m.req.DryRun:
		if err := m.Workspace().FollowMoves(m.Ctx, m.plan.ID); err != nil {
			return err
		}
	}
	if merged, err := m.mergedElsewhere(); merged || err != nil {
		return err
	}
	if m.req.PR {
		return m.propose()
	}
	return m.squash()
}

// squash makes the merge from its beginning.
func (m *merging) squash() error {
	if err := m.requireCode(); err != nil {
		return err
	}
	if m.req.DryRun {
		return m.cannotMerge(m.preview())
	}
	move, err := m.Workspace().MoveBranch(m.Ctx, workspace.Mover{Source: m.plan.Branch(), Target: m.res.Target, Message: m.message, Record: func(ctx context.Context, move *plan.Move) error {
		m.Ctx = ctx
		return m.record(move)
	}, Check: m.check})
	if err != nil {
		return m.cannotMerge(err)
	}
	return m.conclude(move)
}

// check admits the commit that would be put on the target, and runs the checks on it.
func (m *merging) check(candidate merge.Candidate) error {
	if err := admitMerge(m.Call, &m.plan, m.tasks, m.allow, candidate.Old, candidate.Source, candidate.Commit); err != nil {
		return err
	}
	return checks.GateCandidate(m.Call, &m.plan, nil, nil)(candidate)
}

// again returns the command for another run with the same choices.
func (m *merging) again(flags ...string) ops.Next {
	if m.req.Keep {
		flags = append(flags, "--keep")
	}
	if m.req.Force {
		flags = append(flags, "--force")
	}
	flags = append(flags, ops.AllowFlags(m.allow)...)
	if m.req.Message != "" {
		flags = append(flags, "--message="+m.req.Message)
	}
	return m.Command("merge", append([]string{m.plan.ID}, flags...)...)
}

func (m *merging) load(p *state.Plan) (err error) {
	m.plan, m.res = p.Plan, MergeResult{PlanID: p.ID, State: p.State(), Target: p.Life.Target, Cleanup: []ops.Cleanup{}}
	if !m.req.Abort || p.Life.State == plan.Merged {
		if err := m.requireComplete(p); err != nil {
			return err
		}
	}
	m.tasks, err = p.Tasks()
	if err != nil {
		return err
	}
	doc, err := storedDocument(p)
	if err != nil {
		return err
	}
	m.res.Shortfall = shortfallOf(m.tasks)
	m.message = squashMessage(&p.Plan, doc.Purpose, m.tasks, m.req.Message) + workspace.AllowedTrailers(workspace.AllowedIn(m.tasks, m.allow))
	return nil
}

func (m *merging) requireComplete(p *state.Plan) error {
	switch {
	case p.IsBacklog():
		return &plan.StateError{Plan: p.ID}
	case p.Life.State == plan.Merged:
		return ops.Refuse(ops.AlreadyMerged, "plan %s is already merged into %s (%s)", p.ID, p.Life.Target, cmp.Or(phrase.Short(p.Life.Commit), "it changed nothing")).
			With(ops.Details{Commit: p.Life.Commit}).Try(m.Command("plan.show", p.ID))
	case p.Life.State == plan.Merging:
		return nil
	case p.Life.State == plan.Draft || p.Life.State == plan.Abandoned || p.Counts().Unfinished() == 0:
		return cmp.Or(p.Require(plan.Implementing), messages.RequireApproval(m.Call, p, ""))
	}
	left := ops.NodeIDs(slices.DeleteFunc(p.Nodes(), func(n *plan.Node) bool { return n.Status().Closed() }))
	refusal := ops.Refuse(ops.PlanIncomplete, "cannot merge %s, which has %s to verify or cancel: %s", p.ID, phrase.Count(len(left), "task"), phrase.Few(left)).
		With(ops.Details{Remaining: new(len(left)), Tasks: lists.UpTo(left, 100)})
	if p.Life.State == plan.Validated {
		refusal.Message += "; it has not been started"
		refusal = refusal.Try(m.Command("plan.start", p.ID))
	}
	return refusal.Try(m.Command("plan.show", p.ID))
}

// requireCode refuses to squash a branch that lacks some of the plan's work.
func (m *merging) requireCode() error {
	branch := m.plan.Branch()
	tip, err := m.Workspace().Tip(branch)
	if tip == "" {
		refusal := ops.Refuse(ops.CodeMissing, "cannot merge %s: this clone lacks its branch %s; fetch or restore it", m.plan.ID, branch)
		return cmp.Or(err, error(refusal.Try(m.RestoreHint(&m.plan, m.tasks)...)))
	}
	dir, err := m.Workspace().CheckoutOf(m.Ctx, branch)
	if err != nil {
		return err
	}
	if !m.req.Force {
		err = m.Admit("cannot merge "+m.plan.ID, admission.Candidate{
			Old: tip, Tree: tip, Source: tip, Checkout: dir, Required: workspace.RecordedWork(m.tasks), Allow: workspace.AllowedIn(m.tasks, m.allow),
		})
	}
	if ops.HasCode(err, ops.CodeMissing) {
		ops.Classify(err).Message += "; --force merges a branch that was rewritten on purpose"
	}
	if err != nil {
		return err
	}
	if err := m.noteCancelledWork(tip); err != nil {
		return err
	}
	switch {
	case dir != "":
		return m.RequireSettled(dir, tip != m.plan.Life.Base)
	case m.req.Force:
		return nil
	}
	return m.Workspace().RequireNoDetour(m.Ctx, branch)
}

// noteCancelledWork warns of tasks that were cancelled after their work had been put on the plan's branch.
func (m *merging) noteCancelledWork(tip string) error {
	for i := range m.tasks {
		if m.tasks[i].Progress.Status != plan.Cancelled {
			continue
		}
		pinned, err := m.State.Tip(workspace.WorkPin(m.plan.ID, m.tasks[i].ID))
		if err != nil {
			return err
		}
		if m.Workspace().Contains(m.Ctx, tip, string(pinned)) {
			m.Warn("%s was cancelled, but its commit %s is on %s, and is merged unless it was reverted there",
				m.tasks[i].ID, phrase.Short(string(pinned)), m.plan.Branch())
		}
	}
	return nil
}

// record freezes the plan with the intent to move its target, or thaws it again.
func (m *merging) record(move *plan.Move) error {
	return m.State.UpdatePlan(m.Ctx, m.plan.ID, func(p *state.Plan) error {
		next, verb := plan.Merging, "begin"
		if move == nil {
			next, verb = plan.Implementing, "abort"
		} else if err := m.requireComplete(p); err != nil {
			return err
		}
		p.Describe(m.Event("", "%s merge of %s", verb, p.ID))
		err := p.Become(next)
		p.Life.Move, m.res.State = move, p.State()
		return err
	})
}

func (m *merging) preview() error {
	repo := m.Workspace().Merger()
	candidate, err := repo.Prepare(m.Ctx, m.plan.Branch(), m.plan.Life.Target)
	if err != nil {
		return err
	}
	if err := repo.Obstacles(m.Ctx, candidate); err != nil {
		return err
	}
	if err := admitMerge(m.Call, &m.plan, m.tasks, m.allow, candidate.Old, candidate.Source, candidate.Tree); err != nil {
		return err
	}
	stats, err := repo.Stat(m.Ctx, candidate)
	if err != nil {
		return err
	}
	m.res.DryRun, m.res.Empty, m.res.Message = true, candidate.Empty, m.message
	for _, stat := range stats {
		m.res.Files = append(m.res.Files, FileStat(stat))
	}
	return m.previewRemovals(candidate.Source)
}

func (m *merging) previewRemovals(source string) error {
	removals, err := m.removals(source)
	for _, removal := range removals {
		removal.DryRun = true
		m.res.Cleanup = append(m.res.Cleanup, m.RemoveBranch(removal))
	}
	m.Suggest(m.again())
	return err
}

func (m *merging) cannotMerge(err error) error {
	if _, own := errors.AsType[*ops.Error](err); own || err == nil {
		return err
	}
	if errors.Is(err, merge.ErrUnfinished) {
		return m.unfinished(err)
	}
	if ops.MessageHook(err) != "" {
		return m.squashMessageRefused(err)
	}
	refusal := ops.Classify(fmt.Errorf("cannot merge %s: %w", m.plan.ID, err))
	if ops.IsError[*merge.ConflictError](err) {
		refusal.Message = fmt.Sprintf("cannot merge %s: it conflicts with %s, and nothing was changed; merge %s in the plan's worktree, resolve the conflicts and commit",
			m.plan.ID, m.res.Target, m.res.Target)
		return refusal.Try(m.ResolveHints(&m.plan)...)
	}
	if errors.Is(err, merge.ErrNoBranch) {
		refusal.Message += "; fetch it, or if it was renamed, name the new one with plan validate " + m.plan.ID + " --target"
	}
	if refusal.Code == ops.DirtyWorktree {
		refusal.Message += "; commit them or move them away, then merge again"
	}
	return refusal.Try(m.again())
}
