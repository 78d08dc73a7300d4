package ops

import (
	"cmp"
	"fmt"
	"strings"

	"lodestar/internal/state"
	"lodestar/plan"
)

// PlanValidateRequest proves a plan.
type PlanValidateRequest struct {
	PlanRequest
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
var PlanValidate = Op[PlanValidateRequest, PlanValidateResult]{Info{
	Name: "plan.validate", Effect: Writes, Summary: "Prove a plan's graph and record its base revision",
	Explain: `Needs at least one task, no duplicate id, no unknown dependency and no cycle; otherwise it exits 2 with diagnostics.
The base is the tip of the target branch. Until the plan is started, validating again moves it to the present tip.`,
}, runPlanValidate}

func runPlanValidate(c *call, req PlanValidateRequest) (res PlanValidateResult, err error) {
	if err := c.identify(); err != nil {
		return res, err
	}
	var file *planCommit
	err = c.state.ViewPlan(req.Plan, func(p *state.Plan) (err error) {
		if res, err = c.prove(p, req.Target); err == nil && req.Commit {
			file, err = fileToCommit(p)
		}
		return err
	})
	if err == nil && file != nil {
		res.Base, res.Commit, err = c.commitPlanFile(res.Target, file)
	}
	if err != nil {
		return res, err
	}
	err = c.state.UpdatePlan(c.ctx, req.Plan, func(p *state.Plan) error {
		if counts := p.Counts(); counts.Total == 0 || counts.Broken > 0 {
			return refuse(InvalidPlan, "plan %s changed while it was being validated, and now has errors", p.ID).try(c.cmd(c.op, p.ID))
		}
		if p.Life.State != plan.Draft && p.Life.State != plan.Validated {
			if res.Base, res.State = p.Life.Base, p.State(); res.Target == p.Life.Target {
				return nil
			}
			p.Describe(c.event("", "retarget %s to %s", p.ID, res.Target))
			p.Life.Target = res.Target
			return p.CanEdit()
		}
		p.Describe(c.event("", "validate %s at %s", p.ID, Short(res.Base)))
		p.Life.Target, p.Life.Base, res.State = res.Target, res.Base, plan.Validated
		return cmp.Or(c.pin(p.ID, "base", res.Base), p.Become(plan.Validated))
	})
	if c.warnOf(res.Diagnostics); res.State == plan.Validated {
		c.suggest(c.cmd("plan.start", res.PlanID))
	}
	return res, err
}

// prove checks a plan, and finds its target and base.
func (c *call) prove(p *state.Plan, target string) (res PlanValidateResult, err error) {
	if p.IsBacklog() {
		return res, &plan.StateError{Plan: p.ID}
	}
	if err := cmp.Or(p.CanEdit(), c.requireApproval(p, "")); err != nil {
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
	if err := invalidPlan("plan "+p.ID, res.Diagnostics); err != nil {
		refusal := Classify(err)
		if p.Source == nil {
			refusal.Message = strings.Replace(refusal.Message, "line 1: ", "", 1) + "; add tasks with task create --plan " + p.ID
			return res, refusal.try(c.cmd("task.create", "--explain"))
		}
		refusal.Message += "; correct its file, and store that with plan update"
		return res, refusal.try(c.cmd("plan.update", "--explain"))
	}
	// A target that was renamed or deleted has to be replaceable, or the plan could never be merged.
	if old, _ := c.tip(p.Life.Target); old != "" && res.Target != p.Life.Target && p.Require(plan.Draft, plan.Validated) != nil {
		return res, refuse(WrongState, "plan %s was started from %s, so its target can no longer change", p.ID, p.Life.Target)
	}
	if res.Target == "" {
		if res.Target, err = c.defaultTarget(); err != nil {
			return res, err
		}
	}
	if err := state.CheckBranch(res.Target); err != nil || res.Target == p.Branch() {
		return res, refuse(InvalidInput, "%q cannot be the target branch", res.Target)
	}
	if res.Base, err = c.tip(res.Target); res.Base == "" && err == nil {
		err = refuse(BaseMissing, "branch %s has no commit to start from: make a first commit on it, or name another branch with --target", res.Target)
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
		err = refuse(InvalidInput, "plan %s did not come from a file, so there is nothing for --commit to commit", p.ID)
	}
	if err != nil {
		return nil, err
	}
	return &planCommit{p.Source.Path, withTrailers("Add plan: "+oneLine(p.Title), "Lodestar-Plan-File: "+p.ID), content}, nil
}

func (c *call) commitPlanFile(target string, file *planCommit) (base, commit string, err error) {
	result, err := c.merger().CommitFile(c.ctx, target, file.path, file.content, file.message)
	if messageHook(err) != "" {
		return "", "", planFileMessageRefused(target, file.path, err)
	}
	if err != nil {
		return "", "", fmt.Errorf("commit %s on %s: %w", file.path, target, err)
	}
	if result.Empty {
		c.warn("%s already has %s as it is stored, so no commit was made", target, file.path)
		return result.Old, "", nil
	}
	return result.Old, result.New, nil
}
