package merges

import (
	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/targets"
	"lodestar/internal/settings"
	"lodestar/internal/state"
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
	Push     bool   `json:"push,omitempty" jsonschema:"put the commit on the remote's target branch, instead of only on this clone's"`
	As       string `json:"as,omitempty" value:"COMMIT" jsonschema:"record that this commit of the target brought the plan's work, and make none"`
	Keep     bool   `json:"keep,omitempty" jsonschema:"keep the plan's worktree and branch"`
	Force    bool   `json:"force,omitempty" jsonschema:"merge although the branch lacks commits that tasks recorded, or a pull request is open; with --pr, replace what was pushed before"`
	ops.AllowRequest
}

// Via returns the way that the flags ask for, or "" if they leave that to the settings.
func (r MergeRequest) Via() settings.Via {
	switch {
	case r.Push:
		return settings.ViaPush
	case r.PR:
		return settings.ViaPR
	}
	return ""
}

// Merge squashes a complete plan onto its target.
var Merge = ops.Op[MergeRequest, MergeResult]{Info: ops.Info{
	Name: "merge", Effect: ops.Destroys, Summary: "Merge a finished plan into its target branch, as one commit",
	MovesCode: true,
	Explain: `The target is the branch that the plan was made for, usually main. Every task must be verified (accepted) or cancelled.
It makes one commit on the target, or with --no-squash one for each task, from any directory, and then removes the plan's worktree and branch.
Unrelated edits in the target's checkout survive; edits or conflicts in the way refuse the merge and change nothing.
If it was interrupted, run it again, or undo it with --abort. With --pr it opens a pull request, and a later merge here cleans up.
With --push the commit is made on the remote's branch, and made again if that moves. The setting merge.via makes --push or --pr the default.`,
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
	// PushedTo names the remote's branch, if the commit was pushed there.
	PushedTo string `json:"pushed_to,omitempty"`
	// Empty is true if the plan changes nothing on the target.
	Empty  bool `json:"empty,omitempty"`
	DryRun bool `json:"dry_run,omitempty"`
	// PRURL is the plan's pull request, and CIStatus sums up its checks: passing, failing, pending, none or unknown.
	PRURL    string `json:"pr_url,omitempty"`
	CIStatus string `json:"ci_status,omitempty"`
	// Pushed is the branch that --pr pushed. If no client could open its pull request, OpenURL is where a person can.
	Pushed  string `json:"pushed,omitempty"`
	OpenURL string `json:"open_url,omitempty"`
	// NewTasks were made of the pull request's comments and failed checks.
	NewTasks []string `json:"new_tasks,omitempty"`
	// Files and Message are given by a dry run.
	Files   []FileStat `json:"files,omitempty"`
	Message string     `json:"message,omitempty"`
	// Subjects are those of the commits that a dry run with --no-squash would make, oldest first.
	Subjects []string `json:"subjects,omitempty"`
	// Cleanup says what became, or would become, of each of the plan's branches.
	Cleanup []ops.Cleanup `json:"cleanup"`
	// RemovedFromRemote names the merged branches that were deleted on the remote.
	RemovedFromRemote []string `json:"removed_from_remote,omitempty"`
	// Shortfall is what the plan's tasks have left undone.
	plans.Shortfall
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
	// target and published are set by findTarget. published says that the plan's branch has been on the remote.
	target    *targets.Target
	published bool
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
	if err == nil {
		err = m.reportFeedback()
	}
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
	if err := m.findTarget(); err != nil {
		return err
	}
	if done, err := m.takeUpUnpublished(); done || err != nil {
		return err
	}
	if err := m.dropSettledFeedback(); err != nil {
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
	if m.proposes() {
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

// proposes reports whether this run opens or updates a pull request.
func (m *merging) proposes() bool { return m.target.Via == settings.ViaPR && !m.req.DryRun }

// CheckMergeFlags refuses flags that do not go together.
func CheckMergeFlags(req MergeRequest) error {
	modes := 0
	for _, chosen := range []bool{req.DryRun, req.Continue, req.Abort, req.PR} {
		if chosen {
			modes++
		}
	}
	makesCommit := req.Push || req.PR || req.NoSquash || req.Message != ""
	switch {
	case modes > 1:
		return ops.Refuse(ops.Usage, "--dry-run, --continue, --abort and --pr exclude each other")
	case req.NoSquash && (req.PR || req.Message != ""):
		return ops.Refuse(ops.Usage, "--no-squash gives each commit its task's message and merges here, "+
			"so it excludes --message and --pr")
	case req.Push && req.PR:
		return ops.Refuse(ops.Usage, "--push and --pr exclude each other")
	case req.As != "" && (makesCommit || req.Continue || req.Abort):
		return ops.Refuse(ops.Usage, "--as makes no commit, so it takes only --dry-run, --keep and --force")
	}
	return nil
}

// readRequest checks the flags, and finds out who is calling.
func (m *merging) readRequest() error {
	if err := CheckMergeFlags(m.req); err != nil {
		return err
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

// findTarget settles the way that the merge takes, and fetches the target's upstream if that way needs it. An
// interrupted merge goes on as it began.
func (m *merging) findTarget() (err error) {
	m.plan, err = plans.ReadPlan(m.Call, m.req.Plan)
	if err != nil {
		return err
	}
	life := &m.plan.Life
	// An interrupted merge goes on in the way that it began, whatever merge.via has become.
	interrupted := life.State == plan.Merging && life.Move != nil
	if interrupted && life.Move.Pushed {
		m.req.Push = true
	}
	m.target, err = targets.Find(m.Call, m.plan.ID, life.Target, m.req.Via())
	if err != nil || life.Target == "" {
		return err
	}
	if interrupted && !m.req.Push {
		m.target.Via = settings.ViaLocal
	}
	if m.req.NoSquash && m.target.Via == settings.ViaPR {
		return ops.Refuse(ops.Usage, "merge.via is pr, so the forge decides how to merge: drop --no-squash, or add --push")
	}
	m.published, err = wasPublished(m.Call, &m.plan)
	if err != nil {
		return err
	}
	return m.target.Update(m.published || m.req.As != "")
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
	doc, err := plans.StoredDocument(p)
	if err != nil {
		return err
	}
	plans.WarnOfNewSteps(m.Call, p)
	m.tasks = tasks
	m.res.Shortfall = plans.ShortfallOf(tasks)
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
