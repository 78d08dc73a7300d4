package flows

import (
	"cmp"
	"strings"

	"lodestar/internal/flow"
	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/phrase"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/plan"
)

// faultIfAvoidable turns a refusal that a better answer could avoid into the answer's failure. Any other error costs no
// attempt.
func (s *submission) faultIfAvoidable(err error) error {
	avoidable := ops.HasCode(err, ops.InvalidPlan, ops.CheckFailed, ops.ChecklistOpen, ops.MergeConflict,
		ops.NotAdmitted, ops.NeedsForce, ops.TooLarge)
	if !avoidable {
		return err
	}
	refusal := ops.Classify(err)
	wordedTheMessage := refusal.Details.Hook != "" && s.answer.Message != ""
	if ops.StopsRun(err) && !wordedTheMessage {
		return err
	}
	s.fault("%s", ops.DescribeRefusal(refusal))
	return nil
}

// within runs another operation as part of this one. Its hints would lead out of the flow, so they are dropped.
func (s *submission) within(run func(*ops.Call) error) error {
	return s.faultIfAvoidable(run(s.ForFlow(s.Env)))
}

// prepareAction does what has to succeed before the answer is stored as a handoff.
func (s *submission) prepareAction() error {
	switch action := s.stage.Action; {
	case action == flow.Draft && !s.sendsBack():
		return s.within(s.storeDraft)
	case action == flow.Finish && !s.sendsBack():
		return s.within(s.finishTask)
	case action == flow.Audit, action == flow.Integrate:
		return s.within(s.inspectPlan)
	}
	return nil
}

// act does what the stored handoff allows.
func (s *submission) act() error {
	if s.stage.Action != flow.Validate || s.sendsBack() {
		return nil
	}
	return s.within(func(c *ops.Call) error {
		_, err := plans.RunPlanValidate(c, plans.PlanValidateRequest{PlanRequest: ops.PlanRequest{Plan: s.Ref.Plan}})
		return err
	})
}

func (s *submission) storeDraft(c *ops.Call) error {
	file := plans.PlanFile{File: "-", Content: s.req.Body}
	d, err := plans.ReadDocument(c, file)
	if err != nil {
		return err
	}
	if err := plans.InvalidPlan("the draft", d.Diagnostics); err != nil {
		return err
	}
	request := plans.PlanUpdateRequest{PlanRequest: ops.PlanRequest{Plan: s.Ref.Plan}, PlanFile: file}
	_, err = plans.RunPlanUpdate(c, request)
	return err
}

// finishTask finishes the task for its holder, who need not be the agent that words the commit.
func (s *submission) finishTask(c *ops.Call) error {
	progress := s.Task.Progress
	if progress.Done != nil {
		return nil
	}
	if progress.Lease == nil {
		return ops.Refuse(ops.NotHolder, "nobody holds %s, so it cannot be finished: claim it, and submit again", s.Ref.Task).
			Try(s.Command("task.claim", s.AsActor(s.Ref.String())...))
	}
	// The lease alone says who acts. A plan's task is committed in its own worktree, wherever the answer is given.
	env := c.Env
	env.Agent = ""
	env.Elsewhere = env.Elsewhere || !s.Plan.IsBacklog() || progress.Unlanded()
	request := landings.TaskDoneRequest{Commit: true, Message: s.answer.Message}
	request.Task = s.Ref.String()
	request.Lease = progress.Lease.ID
	_, err := landings.RunTaskDone(c.ForFlow(env), request)
	return err
}

// inspectPlan sends the listed tasks back, or makes sure that an approval is of a plan that is fit for it.
func (s *submission) inspectPlan(c *ops.Call) error {
	if s.sendsBack() {
		return s.sendTasksBack()
	}
	err := s.State.ViewPlan(s.Ref.Plan, func(p *state.Plan) error {
		if p.State() != plan.Complete {
			return ops.Refuse(ops.PlanIncomplete, "plan %s is %s, and only a complete plan can be approved", p.ID, p.State()).
				Try(s.Command("plan.show", p.ID))
		}
		return nil
	})
	if err != nil || s.stage.Action != flow.Integrate {
		return err
	}
	candidate, err := s.Workspace().Merger().Prepare(s.Ctx, s.Plan.Branch(), s.Plan.Life.Target)
	if err != nil {
		return err
	}
	selected, err := checks.At(c, s.Ref, settings.AtMerge)
	if err != nil || len(selected) == 0 {
		return err
	}
	// This commit only names the merged tree for a scratch checkout.
	candidate.Commit, err = s.Workspace().CommitForChecks(s.Ctx, candidate)
	if err != nil {
		return err
	}
	return checks.CandidateCheck(c, &s.Plan, nil, nil)(candidate)
}

func (s *submission) sendTasksBack() error {
	return s.State.UpdatePlan(s.Ctx, s.Ref.Plan, func(p *state.Plan) error {
		if err := s.requireUnmoved(p); err != nil {
			return err
		}
		p.Describe(s.Event("", "send %s back", phrase.Count(len(s.answer.Tasks), "task")))
		for _, given := range s.answer.Tasks {
			t, err := p.Task(ops.TaskID(strings.TrimPrefix(given, p.ID+"/")))
			missing := ops.IsError[*state.NotFoundError](err)
			if err != nil && !missing {
				return err
			}
			if missing || p.Node(t.ID).Closure != "" || t.Progress.Landing() {
				return ops.Refuse(ops.InvalidPlan, "the answer lists %q, which is not a task that can be reopened", given)
			}
			if err := tasks.Reopen(s.Call, p, t, cmp.Or(s.answer.Summary, "sent back by the "+s.stage.Role)); err != nil {
				return err
			}
			if _, err := p.Save(t); err != nil {
				return err
			}
		}
		return nil
	})
}
