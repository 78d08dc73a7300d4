package plans

import (
	"cmp"
	"fmt"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/targets"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
	"lodestar/plan/format"
)

// PlanValidateRequest proves a plan.
type PlanValidateRequest struct {
	ops.PlanRequest
	Target string  `json:"target,omitempty" value:"BRANCH" jsonschema:"the branch to merge into; by default the repository's default branch"`
	Commit bool    `json:"commit,omitempty" jsonschema:"also commit the plan's file on the target branch"`
	After  *string `json:"after,omitempty" value:"PLAN" jsonschema:"start only once the target has this plan's work; empty ends the wait"`
}

// PlanValidateResult is a plan that may be started.
type PlanValidateResult struct {
	PlanID string     `json:"plan_id"`
	State  plan.State `json:"state"`
	Target string     `json:"target"`
	Base   string     `json:"base"`
	// After is the plan that this one waits for. Its base is then taken anew when it starts.
	After string `json:"after,omitempty"`
	// Commit is the commit of the plan's file, if one was made. It is a child of Base, and the plan starts from it.
	Commit      string            `json:"commit,omitempty"`
	Diagnostics []plan.Diagnostic `json:"diagnostics"`
}

// PlanValidate proves a plan's graph and records its base.
var PlanValidate = ops.Op[PlanValidateRequest, PlanValidateResult]{Info: ops.Info{
	Name: "plan.validate", Effect: ops.Writes,
	Summary: "Check a plan's dependencies, and record the commit that it starts from",
	Explain: `Needs at least one task, no duplicate id, no unknown dependency and no cycle; otherwise it exits 2 with diagnostics.
The plan starts from its base, which is the tip of the target branch. Until the plan is started, validating again moves it to the present tip.
With --after the plan waits until the other is merged, and takes its base when it starts.`,
}, Func: RunPlanValidate}

// RunPlanValidate runs PlanValidate within another operation's call.
func RunPlanValidate(c *ops.Call, req PlanValidateRequest) (res PlanValidateResult, err error) {
	if err := c.Identify(); err != nil {
		return res, err
	}
	var file *planCommit
	var started bool
	err = c.State.ViewPlan(req.Plan, func(p *state.Plan) (err error) {
		started = isStarted(p)
		res, err = validate(c, p, req)
		if err != nil || !req.Commit {
			return err
		}
		file, err = fileToCommit(p)
		return err
	})
	if err != nil {
		return res, err
	}
	if res.After == "" && !started {
		if err := targets.CompareWithUpstream(c, res.PlanID, res.Target, "so the plan's base is out of date"); err != nil {
			return res, err
		}
	}
	if file != nil {
		res.Base, res.Commit, err = commitPlanFile(c, res.Target, file)
		if err != nil {
			return res, err
		}
	}
	err = c.State.UpdatePlan(c.Ctx, req.Plan, func(p *state.Plan) error { return recordValidation(c, p, &res) })
	warnOf(c, res.Diagnostics)
	switch {
	case err != nil:
	case res.After != "":
		c.Suggest(c.Command("plan.show", res.PlanID))
	case res.State == plan.Validated:
		c.Suggest(c.Command("plan.start", res.PlanID))
	case res.Commit != "":
		c.Warn("plan %s has been started, so its worktree gets the file only by a refresh", res.PlanID)
		c.Suggest(c.Command("plan.refresh", res.PlanID))
	}
	return res, err
}

// recordValidation stores the target and the base. A plan that has been started keeps its base.
func recordValidation(c *ops.Call, p *state.Plan, res *PlanValidateResult) error {
	if counts := p.Counts(); counts.Total == 0 || counts.Broken > 0 {
		return ops.Refuse(ops.InvalidPlan, "plan %s changed while it was being validated, and now has errors", p.ID).
			Try(c.Command(c.OpName, p.ID))
	}
	if isStarted(p) {
		res.Base = p.Life.Base
		res.State = p.State()
		if res.Target == p.Life.Target {
			return nil
		}
		p.Describe(c.Event("", "retarget %s to %s", p.ID, res.Target))
		p.Life.Target = res.Target
		return p.CanEdit()
	}
	// The plan starts from the commit of its file, so that its worktree has the file.
	start := cmp.Or(res.Commit, res.Base)
	p.Describe(c.Event("", "validate %s at %s", p.ID, phrase.Short(start)))
	p.Life.Target = res.Target
	p.Life.Base = start
	p.Life.After = res.After
	res.State = plan.Validated
	if err := c.Workspace().Pin(c.Ctx, p.ID, "base", start); err != nil {
		return err
	}
	return p.Become(plan.Validated)
}

func isStarted(p *state.Plan) bool {
	return p.Life.State != plan.Draft && p.Life.State != plan.Validated
}

// validate checks a plan, and finds its target and base.
func validate(c *ops.Call, p *state.Plan, req PlanValidateRequest) (res PlanValidateResult, err error) {
	if p.IsBacklog() {
		return res, &plan.StateError{Plan: p.ID}
	}
	if err := p.CanEdit(); err != nil {
		return res, err
	}
	if err := messages.RequireApproval(c, p, ""); err != nil {
		return res, err
	}
	doc, err := StoredDocument(p)
	if err != nil {
		return res, err
	}
	res = PlanValidateResult{PlanID: p.ID, Diagnostics: diagnose(doc, tasksWithLines(p, doc))}
	if err := requireNoErrors(c, p, res.Diagnostics); err != nil {
		return res, err
	}
	first, err := chooseAfter(c, p, req.After)
	if err != nil {
		return res, err
	}
	target := req.Target
	if first != nil {
		res.After = first.ID
		target = cmp.Or(target, p.Life.Target, first.Life.Target)
	}
	res.Target, err = chooseTarget(c, p, target)
	if err != nil {
		return res, err
	}
	res.Base, err = c.Workspace().Tip(res.Target)
	if err != nil {
		return res, err
	}
	if res.Base == "" {
		return res, ops.Refuse(ops.BaseMissing, "branch %s has no commit to start from: "+
			"make a first commit on it, or name another branch with --target", res.Target)
	}
	return res, nil
}

// tasksWithLines returns the plan's graph as tasks, each with the lines at which its file first defines it.
func tasksWithLines(p *state.Plan, doc *format.Document) []plan.Task {
	inFile := make(map[string]*plan.Task, len(doc.Tasks))
	for i := range doc.Tasks {
		if t := &doc.Tasks[i]; inFile[t.ID] == nil {
			inFile[t.ID] = t
		}
	}
	var tasks []plan.Task
	for _, n := range p.Nodes() {
		t := plan.Task{ID: n.ID, Order: n.Order, Parent: n.Parent, DependsOn: n.DependsOn}
		if read := inFile[n.ID]; read != nil {
			t.Line, t.DependsLine = read.Line, read.DependsLine
		}
		tasks = append(tasks, t)
	}
	return tasks
}

// requireNoErrors refuses a stored plan for the errors among its diagnostics, and says how to mend it.
func requireNoErrors(c *ops.Call, p *state.Plan, all []plan.Diagnostic) error {
	errs := plan.Errors(all)
	if len(errs) == 0 {
		return nil
	}
	subject := "plan " + p.ID
	if p.Source != nil {
		refusal := refuseErrors(subject, errs[0].String(), all)
		refusal.Message += "; correct its file, and store that with plan update"
		return refusal.Try(c.Command("plan.update", "--explain"))
	}
	first := errs[0].String()
	if errs[0].Line == 1 {
		first = errs[0].Message // there is no file for the line to be in
	}
	refusal := refuseErrors(subject, first, all)
	refusal.Message += "; add tasks with task create --plan " + p.ID
	return refusal.Try(c.Command("task.create", "--explain"))
}

// chooseTarget returns the branch that was asked for, or else the recorded one, or else the default.
func chooseTarget(c *ops.Call, p *state.Plan, asked string) (target string, err error) {
	target = cmp.Or(asked, p.Life.Target)
	if target != p.Life.Target && isStarted(p) {
		// A target that was renamed or deleted has to be replaceable, or the plan could never be merged.
		oldTip, err := c.Workspace().Tip(p.Life.Target)
		if err != nil {
			return "", err
		}
		if oldTip != "" {
			return "", ops.Refuse(ops.WrongState, "plan %s was started from %s, so its target can no longer change",
				p.ID, p.Life.Target)
		}
	}
	if target == "" {
		target, err = c.Workspace().DefaultTarget(c.Ctx)
		if err != nil {
			return "", err
		}
	}
	if state.CheckBranch(target) != nil || target == p.Branch() {
		return "", ops.Refuse(ops.InvalidInput, "%q cannot be the target branch", target)
	}
	return target, nil
}

// planCommit is a plan's file, ready to be committed.
type planCommit struct {
	path, message string
	content       []byte
}

func fileToCommit(p *state.Plan) (*planCommit, error) {
	content, err := p.Document()
	if err != nil {
		return nil, err
	}
	if p.Source == nil || p.Source.Path == "" {
		return nil, ops.Refuse(ops.InvalidInput,
			"plan %s did not come from a file, so there is nothing for --commit to commit", p.ID)
	}
	if format.IsFolder(content) {
		return nil, ops.Refuse(ops.InvalidInput,
			"plan %s came from a folder, and --commit commits one file: commit %s with git", p.ID, p.Source.Path)
	}
	message := workspace.WithTrailers("Add plan: "+phrase.OneLine(p.Title), "Lodestar-Plan-File: "+p.ID)
	return &planCommit{path: p.Source.Path, message: message, content: content}, nil
}

// commitPlanFile commits the file on the target.
func commitPlanFile(c *ops.Call, target string, file *planCommit) (base, commit string, err error) {
	result, err := c.Workspace().Merger().CommitFile(c.Ctx, target, file.path, file.content, file.message)
	if ops.MessageHook(err) != "" {
		return "", "", ops.PlanFileMessageRefused(target, file.path, err)
	}
	if err != nil {
		return "", "", fmt.Errorf("commit %s on %s: %w", file.path, target, err)
	}
	if result.Empty {
		c.Warn("%s already has %s as it is stored, so no commit was made", target, file.path)
		return result.Old, "", nil
	}
	return result.Old, result.New, nil
}
