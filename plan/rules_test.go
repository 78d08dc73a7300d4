package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/lease"
	"lodestar/plan"
)

func planIn(state plan.State) *plan.Plan { return &plan.Plan{ID: "p", Life: plan.Life{State: state}} }

func taskIn(id string, status plan.Status) *plan.Task {
	return &plan.Task{ID: id, Progress: plan.Progress{Status: status}}
}

func TestOnlyAReadyTaskWithoutALeaseIsClaimed(t *testing.T) {
	t.Parallel()
	open, ready := planIn(plan.Implementing), taskIn("a", plan.Ready).Node()
	live := &lease.Lease{Agent: "ada"}
	require.NoError(t, open.CanClaimTask(ready, nil))
	assert.Equal(t, &plan.LeasedError{Task: "a", Lease: *live}, open.CanClaimTask(ready, live))
	assert.Equal(t, &plan.StateError{Plan: "p", State: plan.Paused}, planIn(plan.Paused).CanClaimTask(ready, live))
	ready.Waits = true
	assert.Equal(t, &plan.StatusError{Task: "a", Status: plan.Blocked}, open.CanClaimTask(ready, nil))
}

func TestOnlyATakeoverGivesATaskAnotherBranch(t *testing.T) {
	t.Parallel()
	p, task := planIn(plan.Implementing), taskIn("a", plan.Ready)
	claim := func(id string) string {
		require.NoError(t, task.Progress.Grant(lease.New(id, id, time.Now(), time.Minute)))
		require.NoError(t, p.AssignBranch(task, func(name string) (bool, error) { return name == p.TaskBranch("a", 2), nil }))
		return task.Progress.Branch
	}
	assert.Equal(t, p.TaskBranch("a", 1), claim("ada"))
	task.Progress.Release()
	assert.Equal(t, p.TaskBranch("a", 1), claim("bob"))
	task.Progress.Revoke()
	assert.Equal(t, p.TaskBranch("a", 3), claim("cy"))
	assert.Equal(t, []string{p.TaskBranch("a", 1)}, task.Progress.Former)
}

func TestAParentIsFinishedAfterItsChildren(t *testing.T) {
	t.Parallel()
	parent, nodes := taskIn("a", plan.Ready), plan.NodeMap{}
	for _, task := range []*plan.Task{parent, taskIn("b", plan.Done), taskIn("c", plan.Cancelled)} {
		nodes.Set(task.Node())
	}
	nodes["a"].Children = []string{"b", "c"}
	graph := plan.Graph{Nodes: nodes}
	assert.Equal(t, &plan.OpenChildrenError{Task: "a", Children: []string{"b"}}, graph.CanFinish(parent))
	graph.UnblockOnDone = true
	assert.NoError(t, graph.CanFinish(parent))
}

func TestOnlyATaskThatIsDoneIsVerified(t *testing.T) {
	t.Parallel()
	paused, done, ready := planIn(plan.Paused), taskIn("a", plan.Done), taskIn("a", plan.Ready)
	require.NoError(t, paused.CanVerify(done, done.Node()))
	assert.Equal(t, &plan.StateError{Plan: "p", State: plan.Merging}, planIn(plan.Merging).CanVerify(done, done.Node()))
	node := ready.Node()
	assert.Equal(t, &plan.StatusError{Task: "a", Status: plan.Ready}, paused.CanVerify(ready, node))
	node.Children = []string{"b"}
	assert.Equal(t, &plan.ClosesWithChildrenError{Task: "a", Children: node.Children}, paused.CanVerify(ready, node))
}
