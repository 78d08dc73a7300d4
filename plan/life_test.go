package plan_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/lease"
	"lodestar/plan"
)

func TestPlanLifecycle(t *testing.T) {
	for from, allowed := range map[plan.State][]plan.State{
		plan.Draft:        {plan.Validated, plan.Abandoned},
		plan.Validated:    {plan.Implementing, plan.Abandoned},
		plan.Implementing: {plan.Paused, plan.Merging, plan.Merged, plan.Abandoned},
		plan.Paused:       {plan.Implementing, plan.Abandoned},
		plan.Merging:      {plan.Implementing, plan.Merged, plan.Abandoned},
		plan.Merged:       nil,
		plan.Abandoned:    nil,
	} {
		for _, to := range plan.States() {
			p := plan.Plan{ID: "p", Life: plan.Life{State: from}}
			assert.Equal(t, from == plan.Implementing, p.CanClaim() == nil)
			if err := p.Become(to); to == from || slices.Contains(allowed, to) {
				assert.NoError(t, err)
				assert.Equal(t, to, p.Life.State)
			} else {
				assert.Equal(t, &plan.StateError{Plan: "p", State: from}, err, "to %s", to)
			}
		}
	}
}

func TestCompleteIsDerived(t *testing.T) {
	p, backlog := plan.Plan{ID: "p", Life: plan.Life{State: plan.Implementing}}, plan.Backlog()
	assert.Equal(t, plan.Complete, p.State(2, 0))
	assert.Equal(t, plan.Implementing, p.State(2, 1))
	assert.Equal(t, plan.Implementing, p.State(0, 0))
	assert.Equal(t, plan.Implementing, backlog.State(2, 0))
	assert.Error(t, backlog.Become(plan.Abandoned))
}

func TestBranchesNameTheirPlan(t *testing.T) {
	p := plan.Plan{ID: "auth"}
	assert.Equal(t, "auth", plan.OfBranch(p.Branch()))
	assert.Equal(t, "auth", plan.OfBranch(p.TaskBranch("step-1", 2)))
	assert.NotEqual(t, p.TaskBranch("step-1", 1), p.TaskBranch("step-1", 2))
	assert.Empty(t, plan.OfBranch("main"))
}

func claimed(t *testing.T, items ...string) *plan.Task {
	task := &plan.Task{ID: "a", Progress: plan.Progress{Status: plan.Ready}, Checklist: checklist(items...)}
	require.NoError(t, task.Progress.Grant(lease.New("L1", "ada", noon, time.Minute)))
	return task
}

func TestTaskLifecycle(t *testing.T) {
	task, by := claimed(t, "write"), plan.Stamp{By: "ada", At: noon}
	assert.Equal(t, &plan.StatusError{Task: "a", Status: plan.Ready}, task.Verify(by))
	assert.Equal(t, &plan.OpenItemsError{Task: "a", Items: task.Checklist}, task.Finish(by, "c1"))

	task.Checklist[0].State = plan.Completed
	require.NoError(t, task.Finish(by, "c1"))
	assert.True(t, task.Progress.GaveUp("ada", "L1"))
	assert.Error(t, task.Hold(plan.Todo, ""))

	require.ErrorIs(t, task.Reject(""), plan.ErrNeedsReason)
	require.NoError(t, task.Reject("no tests"))
	assert.Equal(t, plan.Progress{Status: plan.Ready, Reason: "no tests", Epoch: 1, Slot: task.Progress.Slot}, task.Progress)

	require.NoError(t, task.Finish(by, "c2"))
	require.NoError(t, task.Verify(by))
	assert.Equal(t, &plan.StatusError{Task: "a", Status: plan.Verified}, task.Cancel(""))
}

func TestHoldingAndCancellingRevokeTheLease(t *testing.T) {
	held, cancelled := claimed(t), claimed(t)
	require.ErrorIs(t, held.Hold(plan.Blocked, ""), plan.ErrNeedsReason)
	require.NoError(t, held.Hold(plan.Blocked, "needs a decision"))
	require.NoError(t, cancelled.Cancel(""))
	assert.ErrorIs(t, held.Progress.Fence("ada", ""), lease.ErrLost)
	assert.ErrorIs(t, cancelled.Progress.Fence("ada", ""), lease.ErrLost)
}

func TestReviseKeepsProgress(t *testing.T) {
	stored := claimed(t, "kept", "dropped", "taken back")
	stored.UID = "uid"
	stored.Checklist[0].State, stored.Checklist[0].At, stored.Checklist[2].At = plan.Completed, noon, noon
	file := plan.Task{ID: "a", Title: "New", Progress: plan.Progress{Status: plan.Verified}, Checklist: checklist("added", "taken back", "kept")}
	file.Checklist[1].State = plan.Completed

	got, changed := plan.Revise(*stored, file)
	assert.Equal(t, []string{"title", "checklist"}, changed)
	assert.Equal(t, "uid", got.UID)
	assert.Equal(t, stored.Progress, got.Progress, "a file does not finish a task under its holder")
	assert.Equal(t, plan.Checklist{file.Checklist[0], stored.Checklist[2], stored.Checklist[0]}, got.Checklist)

	_, changed = plan.Revise(got, file)
	assert.Empty(t, changed)
}

func TestReviseMovesOnlyForward(t *testing.T) {
	for _, tc := range [][3]plan.Status{ // stored, in the file, wanted
		{plan.Ready, plan.Verified, plan.Verified},
		{plan.Todo, plan.Ready, plan.Ready},
		{plan.Verified, plan.Ready, plan.Verified},
		{plan.Blocked, plan.Ready, plan.Blocked},
		{plan.Cancelled, plan.Verified, plan.Cancelled},
	} {
		got, _ := plan.Revise(plan.Task{Progress: plan.Progress{Status: tc[0]}}, plan.Task{Progress: plan.Progress{Status: tc[1]}})
		assert.Equal(t, tc[2], got.Progress.Status, tc)
	}
}
