package ops

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"lodestar/internal/state"
	"lodestar/internal/workspace/admission"
	"lodestar/merge"
	"lodestar/plan"
	"lodestar/worktree"
)

// MergeRequest squashes a plan onto its target.
type MergeRequest struct {
	PlanRequest
	Message  string `json:"message,omitempty" cli:"text" jsonschema:"the commit's message, instead of one made from the plan"`
	DryRun   bool   `json:"dry_run,omitempty" jsonschema:"show what would happen, and change nothing"`
	Continue bool   `json:"continue,omitempty" jsonschema:"finish an interrupted merge"`
	Abort    bool   `json:"abort,omitempty" jsonschema:"undo an interrupted merge"`
	PR       bool   `json:"pr,omitempty" jsonschema:"push the branch and open or update a pull request, instead of merging here"`
	Keep     bool   `json:"keep,omitempty" jsonschema:"keep the plan's worktree and branch"`
	Force    bool   `json:"force,omitempty" jsonschema:"merge although the branch lacks commits that tasks recorded, or a pull request is open; with --pr, replace what was pushed before"`
	AllowRequest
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
	Cleanup []Cleanup `json:"cleanup"`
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
var Merge = Op[MergeRequest, MergeResult]{Info{
	Name: "merge", Effect: Destroys, Summary: "Squash a complete plan onto its target branch",
	Explain: `Needs every task verified or cancelled. It makes one commit on the target, from any directory, and then removes the plan's worktree and branch.
Unrelated edits in the target's checkout survive; edits or conflicts in the way refuse the merge and change nothing.
If it was interrupted, run it again, or undo it with --abort. With --pr the forge merges, and a later merge here cleans up.`,
}, runMerge}

// merging is one run of merge.
type merging struct {
	*call
	req     MergeRequest
	plan    plan.Plan
	tasks   []plan.Task
	allow   worktree.Paths
	message string
	res     MergeResult
}

func runMerge(c *call, req MergeRequest) (MergeResult, error) {
	if modes := slices.DeleteFunc([]bool{req.DryRun, req.Continue, req.Abort, req.PR}, func(on bool) bool { return !on }); len(modes) > 1 {
		return MergeResult{}, refuse(Usage, "--dry-run, --continue, --abort and --pr exclude each other")
	}
	allow, err := c.allowedPaths(req.AllowRequest)
	if err != nil {
		return MergeResult{}, err
	}
	m := &merging{call: c, req: req, allow: allow}
	err = m.run()
	return m.res, err
}

func (m *merging) run() error {
	if err := m.identify(); err != nil {
		return err
	}
	if !m.req.DryRun && plan.CheckID(m.req.Plan) == nil {
		unlock, err := m.lockMoves(m.req.Plan)
		if err != nil {
			return err
		}
		defer unlock()
	}
	if err := m.state.ViewPlan(m.req.Plan, m.load); err != nil {
		return err
	}
	interrupted := m.plan.Life.State == plan.Merging
	switch {
	case m.req.Abort && !interrupted:
		m.warn("plan %s has no merge in progress", m.plan.ID)
		return nil
	case m.req.Continue && !interrupted:
		return refuse(WrongState, "plan %s has no merge in progress", m.plan.ID).try(m.cmd("merge", m.plan.ID))
	case m.req.Abort:
		return m.abort()
	case interrupted && (m.req.PR || m.req.DryRun):
		return &plan.StateError{Plan: m.plan.ID, State: plan.Merging}
	case interrupted:
		return m.proceed()
	case !m.req.DryRun:
		if err := m.followMoves(m.plan.ID); err != nil {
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
	move, err := m.move(mover{source: m.plan.Branch(), target: m.res.Target, message: m.message, record: m.record, check: m.check})
	if err != nil {
		return m.cannotMerge(err)
	}
	return m.conclude(move)
}

// check admits the commit that would be put on the target, and runs the checks on it.
func (m *merging) check(candidate merge.Candidate) error {
	if err := m.admitMerge(&m.plan, m.tasks, m.allow, candidate.Old, candidate.Source, candidate.Commit); err != nil {
		return err
	}
	return m.gateCandidate(&m.plan, nil, nil)(candidate)
}

// again returns the command for another run with the same choices.
func (m *merging) again(flags ...string) Next {
	if m.req.Keep {
		flags = append(flags, "--keep")
	}
	if m.req.Force {
		flags = append(flags, "--force")
	}
	flags = append(flags, allowFlags(m.allow)...)
	if m.req.Message != "" {
		flags = append(flags, "--message="+m.req.Message)
	}
	return m.cmd("merge", append([]string{m.plan.ID}, flags...)...)
}

func (m *merging) load(p *state.Plan) (err error) {
	m.plan, m.res = p.Plan, MergeResult{PlanID: p.ID, State: p.State(), Target: p.Life.Target, Cleanup: []Cleanup{}}
	if !m.req.Abort || p.Life.State == plan.Merged {
		if err := m.requireComplete(p); err != nil {
			return err
		}
	}
	if m.tasks, err = p.Tasks(); err != nil {
		return err
	}
	doc, err := storedDocument(p)
	if err != nil {
		return err
	}
	m.res.Shortfall = shortfallOf(m.tasks)
	m.message = squashMessage(&p.Plan, doc.Purpose, m.tasks, m.req.Message) + allowedTrailers(allowedIn(m.tasks, m.allow))
	return nil
}

func (m *merging) requireComplete(p *state.Plan) error {
	switch {
	case p.IsBacklog():
		return &plan.StateError{Plan: p.ID}
	case p.Life.State == plan.Merged:
		return refuse(AlreadyMerged, "plan %s is already merged into %s (%s)", p.ID, p.Life.Target, cmp.Or(Short(p.Life.Commit), "it changed nothing")).
			with(Details{Commit: p.Life.Commit}).try(m.cmd("plan.show", p.ID))
	case p.Life.State == plan.Merging:
		return nil
	case p.Life.State == plan.Draft || p.Life.State == plan.Abandoned || p.Counts().Unfinished() == 0:
		return cmp.Or(p.Require(plan.Implementing), m.requireApproval(p, ""))
	}
	left := nodeIDs(slices.DeleteFunc(p.Nodes(), func(n *plan.Node) bool { return n.Status().Closed() }))
	refusal := refuse(PlanIncomplete, "cannot merge %s, which has %s to verify or cancel: %s", p.ID, Count(len(left), "task"), Few(left)).
		with(Details{Remaining: new(len(left)), Tasks: upTo(left, 100)})
	if p.Life.State == plan.Validated {
		refusal.Message += "; it has not been started"
		refusal = refusal.try(m.cmd("plan.start", p.ID))
	}
	return refusal.try(m.cmd("plan.show", p.ID))
}

// requireCode refuses to squash a branch that lacks some of the plan's work.
func (m *merging) requireCode() error {
	branch := m.plan.Branch()
	tip, err := m.tip(branch)
	if tip == "" {
		refusal := refuse(CodeMissing, "cannot merge %s: this clone lacks its branch %s; fetch or restore it", m.plan.ID, branch)
		return cmp.Or(err, error(refusal.try(m.restoreHint(&m.plan, m.tasks)...)))
	}
	dir, err := m.checkoutOf(branch)
	if err != nil {
		return err
	}
	if !m.req.Force {
		err = m.admit("cannot merge "+m.plan.ID, admission.Candidate{
			Old: tip, Tree: tip, Source: tip, Checkout: dir, Required: recordedWork(m.tasks), Allow: allowedIn(m.tasks, m.allow),
		})
	}
	if hasCode(err, CodeMissing) {
		Classify(err).Message += "; --force merges a branch that was rewritten on purpose"
	}
	if err != nil {
		return err
	}
	if err := m.noteCancelledWork(tip); err != nil {
		return err
	}
	switch {
	case dir != "":
		return m.requireSettled(dir, tip != m.plan.Life.Base)
	case m.req.Force:
		return nil
	}
	return m.requireNoDetour(branch)
}

// noteCancelledWork warns of tasks that were cancelled after their work had been put on the plan's branch.
func (m *merging) noteCancelledWork(tip string) error {
	for i := range m.tasks {
		if m.tasks[i].Progress.Status != plan.Cancelled {
			continue
		}
		pinned, err := m.state.Tip(workPin(m.plan.ID, m.tasks[i].ID))
		if err != nil {
			return err
		}
		if m.holds(tip, string(pinned)) {
			m.warn("%s was cancelled, but its commit %s is on %s, and is merged unless it was reverted there",
				m.tasks[i].ID, Short(string(pinned)), m.plan.Branch())
		}
	}
	return nil
}

// record freezes the plan with the intent to move its target, or thaws it again.
func (m *merging) record(move *plan.Move) error {
	return m.state.UpdatePlan(m.ctx, m.plan.ID, func(p *state.Plan) error {
		next, verb := plan.Merging, "begin"
		if move == nil {
			next, verb = plan.Implementing, "abort"
		} else if err := m.requireComplete(p); err != nil {
			return err
		}
		p.Describe(m.event("", "%s merge of %s", verb, p.ID))
		err := p.Become(next)
		p.Life.Move, m.res.State = move, p.State()
		return err
	})
}

func (m *merging) preview() error {
	repo := m.merger()
	candidate, err := repo.Prepare(m.ctx, m.plan.Branch(), m.plan.Life.Target)
	if err != nil {
		return err
	}
	if err := repo.Obstacles(m.ctx, candidate); err != nil {
		return err
	}
	if err := m.admitMerge(&m.plan, m.tasks, m.allow, candidate.Old, candidate.Source, candidate.Tree); err != nil {
		return err
	}
	stats, err := repo.Stat(m.ctx, candidate)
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
		m.res.Cleanup = append(m.res.Cleanup, m.remove(removal))
	}
	m.suggest(m.again())
	return err
}

func (m *merging) cannotMerge(err error) error {
	if _, own := errors.AsType[*Error](err); own || err == nil {
		return err
	}
	if errors.Is(err, merge.ErrUnfinished) {
		return m.unfinished(err)
	}
	if messageHook(err) != "" {
		return m.squashMessageRefused(err)
	}
	refusal := Classify(fmt.Errorf("cannot merge %s: %w", m.plan.ID, err))
	if is[*merge.ConflictError](err) {
		refusal.Message = fmt.Sprintf("cannot merge %s: it conflicts with %s, and nothing was changed; merge %s in the plan's worktree, resolve the conflicts and commit",
			m.plan.ID, m.res.Target, m.res.Target)
		return refusal.try(m.resolveHints(&m.plan)...)
	}
	if errors.Is(err, merge.ErrNoBranch) {
		refusal.Message += "; fetch it, or if it was renamed, name the new one with plan validate " + m.plan.ID + " --target"
	}
	if refusal.Code == DirtyWorktree {
		refusal.Message += "; commit them or move them away, then merge again"
	}
	return refusal.try(m.again())
}

// resolveHints returns the commands that bring a conflict with the target into the plan's worktree.
func (c *call) resolveHints(p *plan.Plan) (hints []Next) {
	dir, _ := c.checkoutOf(p.Branch())
	if dir == "" {
		hints, dir = append(hints, c.cmd("plan.start", p.ID)), c.defaultPath(p.Branch())
	}
	return append(hints, gitCmd(dir, "merge", "--no-edit", branchRefs+p.Life.Target))
}
