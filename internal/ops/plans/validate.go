package plans

import (
	"cmp"
	"fmt"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// PlanValidateRequest proves a plan.
type PlanValidateRequest struct {
	ops.PlanRequest
	Target string `json:"target,omitempty" value:"BRANCH" jsonschema:"the branch to merge into; by default the repository's default branch"`
	Commit bool   `json:"commit,omitempty" jsonschema:"also commit the plan's file on the target branch"`
}

// PlanValidateResult is a plan that may be started.
type PlanValidateResult struct {
	PlanID string     `json:"plan_id"`
	State  plan.State `json:"state"`
	Target string     `json:"target"`
	Base   string     `json:"base"`
	// Commit is the commit of the plan's file, if one was made.
	Commit      string            `json:"commit,omitempty"`
	Diagnostics []plan.Diagnostic `json:"diagnostics"`
}

// PlanValidate proves a plan's graph and records its base.
var PlanValidate = ops.Op[PlanValidateRequest, PlanValidateResult]{Info: ops.Info{
	Name: "plan.validate", Effect: ops.Writes, Summary: "Prove a plan's graph and record its base revision",
	Explain: `Needs at least one task, no duplicate id, no unknown dependency and no cycle; otherwise it exits 2 with diagnostics.
The base is the tip of the target branch. Until the plan is started, validating again moves it to the present tip.`,
}, Func: RunPlanValidate}

func RunPlanValidate(c *ops.Call, req PlanValidateRequest) (res PlanValidateResult, err error) {
	if err := c.Identify(); err != nil {
		return res, err
	}
	var file *planCommit
	err = c.State.ViewPlan(req.Plan, func(p *state.Plan) (err error) {
		res, err = prove(c, p, req.Target)
		if err == nil && req.Commit {
			file, err = fileToCommit(p)
		}
		return err
	})
	if err == nil && file != nil {
		res.Base, res.Commit, err = commitPlanFile(c, res.Target, file)
	}
	if err != nil {
		return res, err
	}
	err = c.State.UpdatePlan(c.Ctx, req.Plan, func(p *state.Plan) error {
		if counts := p.Counts(); counts.Total == 0 || counts.Broken > 0 {
			return ops.Refuse(ops.InvalidPlan, "plan %s changed while it was being validated, and now has errors", p.ID).Try(c.Command(c.OpName, p.ID))
		}
		if p.Life.State != plan.Draft && p.Life.State != plan.Validated {
			res.Base, res.State = p.Life.Base, p.State()
			if res.Target == p.Life.Target {
				return nil
			}
			p.Describe(c.Event("", "retarget %s to %s", p.ID, res.Target))
			p.Life.Target = res.Target
			return p.CanEdit()
		}
		p.Describe(c.Event("", "validate %s at %s", p.ID, phrase.Short(res.Base)))
		p.Life.Target, p.Life.Base, res.State = res.Target, res.Base, plan.Validated
		return cmp.Or(c.Workspace().Pin(c.Ctx, p.ID, "base", res.Base), p.Become(plan.Validated))
	})
	warnOf(c, res.Diagnostics)
	if res.State == plan.Validated {
		c.Suggest(c.Command("plan.start", res.PlanID))
	}
	return res, err
}

// prove checks a plan, and finds its target and base.
func prove(c *ops.Call, p *state.Plan, target string) (res PlanValidateResult, err error) {
	if p.IsBacklog() {
		return res, &plan.StateError{Plan: p.ID}
	}
	if err := cmp.Or(p.CanEdit(), messages.RequireApproval(c, p, "")); err != nil {
		return res, err
	}
	doc, err := storedDocument(p)
	if err != nil {
		return res, err
	}
	inFile := make(map[string]*plan.Task, len(doc.Tasks))
	for i := range doc.Tasks {
		inFile[doc.Tasks[i].ID] = cmp.Or(inFile[doc.Tasks[i].ID], &doc.Tasks[i])
	}
	var tasks []plan.Task
	for _, n := range p.Nodes() {
		t := plan.Task{ID: n.ID, Order: n.Order, Parent: n.Parent, DependsOn: n.DependsOn}
		if read := inFile[n.ID]; read != nil {
			t.Line, t.DependsLine = read.Line, read.DependsLine
		}
		tasks = append(tasks, t)
	}
	res = PlanValidateResult{PlanID: p.ID, Target: cmp.Or(target, p.Life.Target), Diagnostics: diagnose(doc, tasks)}
	if err := InvalidPlan("plan "+p.ID, res.Diagnostics); err != nil {
		refusal := ops.Classify(err)
		if p.Source == nil {
			refusal.Message = strings.Replace(refusal.Message, "line 1: ", "", 1) + "; add tasks with task create --plan " + p.ID
			return res, refusal.Try(c.Command("task.create", "--explain"))
		}
		refusal.Message += "; correct its file, and store that with plan update"
		return res, refusal.Try(c.Command("plan.update", "--explain"))
	}
	// A target that was renamed or deleted has to be replaceable, or the plan could never be merged.
	if old, _ := c.Workspace().Tip(p.Life.Target); old != "" && res.Target != p.Life.Target && p.Require(plan.Draft, plan.Validated) != nil {
		return res, ops.Refuse(ops.WrongState, "plan %s was started from %s, so its target can no longer change", p.ID, p.Life.Target)
	}
	if res.Target == "" {
		res.Target, err = c.Workspace().DefaultTarget(c.Ctx)
		if err != nil {
			return res, err
		}
	}
	if err := state.CheckBranch(res.Target); err != nil || res.Target == p.Branch() {
		return res, ops.Refuse(ops.InvalidInput, "%q cannot be the target branch", res.Target)
	}
	res.Base, err = c.Workspace().Tip(res.Target)
	if res.Base == "" && err == nil {
		err = ops.Refuse(ops.BaseMissing, "branch %s has no commit to start from: make a first commit on it, or name another branch with --target", res.Target)
	}
	return res, err
}

// planCommit is a plan's file, ready to be committed.
type planCommit struct {
	path, message string
	content       []byte
}

func fileToCommit(p *state.Plan) (*planCommit, error) {
	content, err := p.Document()
	if err == nil && (p.Source == nil || p.Source.Path == "") {
		err = ops.Refuse(ops.InvalidInput, "plan %s did not come from a file, so there is nothing for --commit to commit", p.ID)
	}
	if err != nil {
		return nil, err
	}
	return &planCommit{p.Source.Path, workspace.WithTrailers("Add plan: "+phrase.OneLine(p.Title), "Lodestar-Plan-File: "+p.ID), content}, nil
}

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
