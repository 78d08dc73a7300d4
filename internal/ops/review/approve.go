package review

import (
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/state"
	"lodestar/plan"
)

// shortestCommit is the fewest digits that name a commit.
const shortestCommit = 7

// ApproveRequest names a task that a person accepts.
type ApproveRequest struct {
	ops.TaskRequest
	Commit string `json:"commit,omitempty" jsonschema:"the commit that was reviewed; any other work is refused"`
}

// ApproveResult is a task that was approved.
type ApproveResult struct {
	tasks.TaskDoneResult
	// SignedOff names the sign-offs that the approval gave.
	SignedOff []string `json:"signed_off"`
}

// Approve accepts a task that is done, whatever it waits for.
var Approve = ops.Op[ApproveRequest, ApproveResult]{Info: ops.Info{
	Name: "task.approve", Effect: ops.Destroys, Summary: "As a person, approve the work of a task that is done",
	MovesCode: true,
	Explain: `Passes every check that needs a person's sign-off, overrules reviews that ask for changes, and does what "task verify" does. The other checks still have to pass.
This is a person's decision, so it is refused with --agent or LODESTAR_AGENT. "task reject" sends the work back instead.`,
}, Func: runApprove}

func runApprove(c *ops.Call, req ApproveRequest) (res ApproveResult, err error) {
	if req.Commit != "" && len(req.Commit) < shortestCommit {
		return res, ops.Refuse(ops.InvalidInput, "commit %q has fewer than %d digits", req.Commit, shortestCommit)
	}
	ref, err := c.LocateAs(req.Task)
	if err != nil {
		return res, err
	}
	if !tasks.MayApprove(c) {
		return res, ops.Refuse(ops.InvalidInput, "only a person can approve: run this without --agent and LODESTAR_AGENT")
	}
	subject := &checks.Subject{Call: c}
	err = c.State.ViewPlan(ref.Plan, func(p *state.Plan) error { return subject.Load(p, ref.Task) })
	if err != nil {
		return res, err
	}
	work := landings.Work{Ref: ref}
	// Verifying says why any other task cannot be approved.
	if progress := subject.Task.Progress; progress.Done != nil {
		work.Approved, err = tasks.FinishedCommit(c, subject.Task)
		if err != nil {
			return res, err
		}
		if !strings.HasPrefix(work.Approved, strings.ToLower(req.Commit)) {
			return res, tasks.RefuseChangedWork(c, ref, req.Commit, work.Approved)
		}
		if progress.Status == plan.Done || progress.AwaitsMerge() {
			res.SignedOff, err = checks.SignOffTask(c, &subject.Plan, subject.Task, work.Approved)
			if err != nil {
				return res, err
			}
			if err := overruleVerdicts(c, ref); err != nil {
				return res, err
			}
		}
	} else if req.Commit != "" {
		work.Approved = req.Commit
	}
	res.SignedOff = lists.OrEmpty(res.SignedOff)
	res.TaskDoneResult, err = landings.VerifyTask(c, work)
	return res, err
}

// overruleVerdicts adds an approval to each kind of handoff whose latest verdict asks for changes.
func overruleVerdicts(c *ops.Call, ref ops.TaskRef) error {
	return c.State.UpdatePlan(c.Ctx, ref.Plan, func(p *state.Plan) error {
		objections, err := messages.Objections(p, ref.Task)
		if err != nil {
			return err
		}
		p.Describe(c.Event(ref.Task, "approve %s", ref.Task))
		for _, h := range objections {
			approval := state.Handoff{From: c.Author(), Kind: h.Kind, Verdict: state.Approve}
			if err := p.PutHandoff(ref.Task, &approval, "Approved by a person."); err != nil {
				return err
			}
		}
		return nil
	})
}
