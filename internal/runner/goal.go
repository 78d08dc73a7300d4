package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"lodestar/internal/flow"
	"lodestar/internal/ops"
	"lodestar/internal/ops/flows"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/ops/team"
	"lodestar/plan"
)

// planningFlow turns a goal into a validated plan.
const planningFlow = "plan"

func (r *run) stateGoal(ctx context.Context) (string, error) {
	// The first role is the empty one, which stands for any other.
	roles := slices.Sorted(maps.Keys(r.workers))[1:]
	return do(ctx, r.own(), team.TeamGoal, team.GoalRequest{Plan: r.Plan, Goal: r.Goal, Roles: roles})
}

// planFlow returns the flow on the plan itself, or nil.
func (r *run) planFlow(ctx context.Context) *ops.FlowState {
	return flows.FlowStatus.Do(ctx, r.env, flows.FlowSubject{Plan: r.plan}).Data
}

// writePlan has a draft written, and then waits for its approval. A draft that came from no goal is left for plan
// start to refuse.
func (r *run) writePlan(ctx context.Context) error {
	now := r.planFlow(ctx)
	if r.Goal == "" && (now == nil || now.Status == flow.Finished) {
		return nil
	}
	if r.snapshot.State == plan.Draft {
		scratch, err := do(ctx, r.own(), team.TeamScratch, struct{}{})
		if err != nil {
			return err
		}
		name := planningFlow
		if now != nil {
			name = now.Flow
		}
		_, err = r.followPlanFlow(ctx, name, scratch.Dir, true)
		err = errors.Join(err, scratch.Remove())
		if err != nil {
			return err
		}
	}
	return r.awaitApproval(ctx)
}

// review takes a complete plan through the run's flow for plans, and reports whether that has come to its end. If not,
// it has sent tasks back.
func (r *run) review(ctx context.Context) (approved bool, err error) {
	shown, err := do(ctx, r.own(), &plans.PlanShow, plans.PlanShowRequest{PlanRequest: ops.PlanRequest{Plan: r.plan}})
	if err != nil {
		return false, err
	}
	return r.followPlanFlow(ctx, r.team.PlanFlow, shown.Worktree, r.Wait)
}

// followPlanFlow runs a flow on the plan until it has finished, which it reports, or has reopened tasks.
func (r *run) followPlanFlow(ctx context.Context, name, dir string, waitForPerson bool) (finished bool, err error) {
	j, err := r.newJob(ctx, "")
	if err != nil {
		return false, err
	}
	defer j.freeAgent(ctx)
	j.ctx = r.working
	j.dir = dir
	state, err := j.enter(ctx, name, r.planFlow(ctx))
	if err != nil {
		return false, err
	}
	for state.Status == flow.Running {
		var person bool
		state, person, err = j.answerForPlan(ctx)
		if isHold(err) {
			return false, refusal(ops.Held, "flow %s on plan %s cannot go on: %v", name, r.plan, err)
		}
		if err != nil {
			return false, err
		}
		if err := r.refreshUnlessStopped(ctx, false); err != nil {
			return false, err
		}
		if r.snapshot.State == plan.Implementing {
			return false, nil
		}
		if !person {
			continue
		}
		if !waitForPerson {
			return false, r.needsPerson()
		}
		state, err = j.awaitPerson(ctx, state)
		if err != nil {
			return false, err
		}
	}
	if state.Status != flow.Finished {
		return false, refusal(ops.Held, "flow %s on plan %s is %s at stage %s", name, r.plan, state.Status, state.Stage)
	}
	return true, nil
}

// refreshUnlessStopped reads the plan again, and fails if someone has paused or abandoned it.
func (r *run) refreshUnlessStopped(ctx context.Context, fetch bool) error {
	if err := r.refresh(ctx, nil, fetch); err != nil {
		return err
	}
	return r.planStopped(r.snapshot.State)
}

// answerForPlan is answer for a flow on the plan, where no scheduler runs to notice a pause.
func (j *job) answerForPlan(ctx context.Context) (ops.FlowState, bool, error) {
	answering, answered := context.WithCancel(j.working)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer answered()
	watcher.Go(func() {
		for answering.Err() == nil {
			if err := j.awaitChange(ctx, answering); err != nil && answering.Err() == nil {
				j.stop(err)
			}
		}
	})
	return j.answer(ctx)
}

// awaitPerson waits until the plan's flow has moved on from a person's stage, and returns where it then stands.
func (j *job) awaitPerson(ctx context.Context, asked ops.FlowState) (ops.FlowState, error) {
	j.announceNeeds(nil)
	for {
		now, err := do(ctx, j, &flows.FlowStatus, j.subject())
		if now != asked || err != nil {
			return now, err
		}
		if err := j.awaitChange(ctx, j.working); err != nil {
			return now, err
		}
	}
}

// awaitApproval waits until a person starts the plan, or says yes at the terminal.
func (r *run) awaitApproval(ctx context.Context) error {
	if err := r.refreshUnlessStopped(ctx, false); err != nil {
		return err
	}
	if r.Yes || r.snapshot.State != plan.Validated {
		return nil
	}
	if r.env.Confirm != nil {
		return r.askApproval(ctx)
	}
	r.announceNeeds(nil)
	for r.snapshot.State == plan.Validated {
		if err := r.awaitChange(ctx, r.working); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) askApproval(ctx context.Context) error {
	listed, err := do(ctx, r.own(), &tasks.TaskList, tasks.TaskListRequest{Plan: r.plan, Page: ops.Page{Limit: new(0)}})
	if err != nil {
		return err
	}
	var lines []string
	for _, t := range listed.Tasks {
		lines = append(lines, t.ID+"  "+t.Title)
	}
	// Reading a terminal cannot be cancelled, and Ctrl-C must not wait for it.
	answer := make(chan bool, 1)
	go func() { answer <- r.env.Confirm(fmt.Sprintf("Start plan %s, with these tasks?", r.plan), lines) }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case yes := <-answer:
		if !yes {
			return refusal(ops.Held, "plan %s was not approved; running it by its name starts it", r.plan)
		}
		return nil
	}
}

// awaitChange waits until the plan may have changed, and reads it. The end of waiting cuts only the wait short.
func (r *run) awaitChange(ctx, waiting context.Context) error {
	var poll <-chan time.Time
	if r.team.Shared {
		poll = time.After(remotePoll)
	}
	select {
	case <-waiting.Done():
		return context.Cause(waiting)
	case <-poll:
		return r.refreshUnlessStopped(ctx, true)
	case <-r.changes:
		return r.refreshUnlessStopped(ctx, false)
	}
}
