package ops

import (
	"cmp"
	"strings"

	"lodestar/internal/flow"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/plan"
)

// blame turns a refusal that a better answer could avoid into the answer's failure. Any other error costs no attempt.
func (s *submission) blame(err error) error {
	if !hasCode(err, InvalidPlan, CheckFailed, ChecklistOpen, MergeConflict, NotAdmitted, NeedsForce, TooLarge) {
		return err
	}
	refusal := Classify(err)
	wordedTheMessage := refusal.Details.Hook != "" && s.answer.Message != ""
	if StopsRun(err) && !wordedTheMessage {
		return err
	}
	s.fault("%s", describeRefusal(refusal))
	return nil
}

// within runs another operation as part of this one. Its hints would lead out of the flow, so they are dropped.
func (s *submission) within(run func() error) error {
	next := s.next
	s.inFlow = true
	err := run()
	s.next, s.inFlow = next, false
	return s.blame(err)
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
	return s.within(func() error {
		_, err := runPlanValidate(s.call, PlanValidateRequest{PlanRequest: PlanRequest{s.ref.plan}})
		return err
	})
}

func (s *submission) storeDraft() error {
	file := PlanFile{File: "-", Content: s.req.Body}
	d, err := s.readDocument(file)
	if err == nil {
		err = invalidPlan("the draft", d.Diagnostics)
	}
	if err == nil {
		_, err = runPlanUpdate(s.call, PlanUpdateRequest{PlanRequest: PlanRequest{s.ref.plan}, PlanFile: file})
	}
	return err
}

// finishTask finishes the task for its holder, who need not be the agent that words the commit.
func (s *submission) finishTask() error {
	progress := s.task.Progress
	if progress.Done != nil {
		return nil
	}
	if progress.Lease == nil {
		return refuse(NotHolder, "nobody holds %s, so it cannot be finished: claim it, and submit again", s.ref.task).
			try(s.cmd("task.claim", s.asActor(s.ref.String())...))
	}
	env, actor := s.env, s.actor
	defer func() { s.env, s.actor = env, actor }()
	// A plan's task is committed in its own worktree, wherever the answer is given.
	s.env.Agent, s.env.Elsewhere = "", env.Elsewhere || !s.plan.IsBacklog()
	request := TaskDoneRequest{HolderRequest: HolderRequest{TaskRequest{s.ref.String()}, progress.Lease.ID}, Commit: true, Message: s.answer.Message}
	_, err := runTaskDone(s.call, request)
	return err
}

// inspectPlan sends the listed tasks back, or makes sure that an approval is of a plan that is fit for it.
func (s *submission) inspectPlan() error {
	if s.sendsBack() {
		return s.sendTasksBack()
	}
	err := s.state.ViewPlan(s.ref.plan, func(p *state.Plan) error {
		if p.State() != plan.Complete {
			return refuse(PlanIncomplete, "plan %s is %s, and only a complete plan can be approved", p.ID, p.State()).try(s.cmd("plan.show", p.ID))
		}
		return nil
	})
	if err != nil || s.stage.Action != flow.Integrate {
		return err
	}
	candidate, err := s.merger().Prepare(s.ctx, s.plan.Branch(), s.plan.Life.Target)
	if err != nil {
		return err
	}
	checks, err := s.checksAt(s.ref, settings.AtMerge)
	if err != nil || len(checks) == 0 {
		return err
	}
	// This commit only names the merged tree for a scratch checkout.
	candidate.Commit, err = s.git().TrialCommit(s.ctx, candidate.Tree, candidate.Old)
	if err != nil {
		return err
	}
	return s.gateCandidate(&s.plan, nil, nil)(candidate)
}

func (s *submission) sendTasksBack() error {
	return s.state.UpdatePlan(s.ctx, s.ref.plan, func(p *state.Plan) error {
		if err := s.unmoved(p); err != nil {
			return err
		}
		p.Describe(s.event("", "send %s back", Count(len(s.answer.Tasks), "task")))
		for _, given := range s.answer.Tasks {
			t, err := p.Task(taskID(strings.TrimPrefix(given, p.ID+"/")))
			if is[*state.NotFoundError](err) || err == nil && (p.Node(t.ID).Closure != "" || t.Progress.Landing()) {
				return refuse(InvalidPlan, "the answer lists %q, which is not a task that can be reopened", given)
			} else if err != nil {
				return err
			}
			t.Reopen(cmp.Or(s.answer.Summary, "sent back by the "+s.stage.Role))
			if _, err := p.Save(t); err != nil {
				return err
			}
		}
		return nil
	})
}
