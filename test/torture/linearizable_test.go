package torture

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/gitcmd"
	"lodestar/internal/ops"
	"lodestar/internal/ops/admin"
	"lodestar/internal/testutil/apptest"
)

// request is one command on one task. A brief claim has a lease that runs out at once.
type request struct {
	verb, task, lease string
	brief             bool
}

// answer says whether the command changed the task, and what a claim got or was told.
type answer struct {
	applied bool
	lease   string
	code    ops.Code
}

// slot is all that the commands decide on.
type slot struct {
	lease       string
	brief, done bool
}

func (s slot) step(in request, out answer) (bool, slot) {
	switch {
	case in.verb == "claim" && out.applied:
		return !s.done && (s.lease == "" || s.brief), slot{lease: out.lease, brief: in.brief}
	case in.verb == "claim":
		return s.done && out.code == ops.NotClaimable || s.lease != "" && out.code == ops.AlreadyClaimed, s
	case in.verb == "revoke":
		return out.applied == (s.lease != ""), slot{done: s.done}
	case !out.applied:
		return s.lease != in.lease, s
	case in.verb == "renew":
		return s.lease == in.lease, s
	}
	return s.lease == in.lease, slot{done: in.verb == "done"}
}

func leaseModel() porcupine.Model {
	return porcupine.Model{
		Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
			byTask := map[string][]porcupine.Operation{}
			for _, op := range history {
				task := op.Input.(request).task
				byTask[task] = append(byTask[task], op)
			}
			return slices.Collect(maps.Values(byTask))
		},
		Init: func() any { return slot{} },
		Step: func(state, in, out any) (bool, any) { return state.(slot).step(in.(request), out.(answer)) },
	}
}

func (in request) send(t *testing.T, dir string) answer {
	args := []string{"task", in.verb, "backlog/" + in.task, "--lease", in.lease}
	switch {
	case in.verb == "revoke":
		args = []string{"task", "release", "backlog/" + in.task, "--force"}
	case in.brief:
		args = append(args[:3], "--ttl", "1ms")
	case in.verb == "claim":
		args = append(args[:3], "--ttl", "24h")
	}
	reply := apptest.Try[struct {
		LeaseID string `json:"lease_id"`
		Already bool   `json:"already"`
	}](dir, args...)
	if !reply.OK {
		assert.Contains(t, []ops.Code{ops.AlreadyClaimed, ops.NotClaimable, ops.LeaseLost}, reply.Error.Code, "%v: %v", args, reply.Error)
		return answer{code: reply.Error.Code}
	}
	return answer{applied: !reply.Data.Already, lease: reply.Data.LeaseID}
}

// maintain keeps git and Lodestar packing the repository until stop is called.
func maintain(t *testing.T, dir string) (stop func()) {
	var stopped atomic.Bool
	var running sync.WaitGroup
	running.Go(func() {
		for again := true; again; again = !stopped.Load() {
			for _, args := range [][]string{{"pack-refs", "--all"}, {"gc", "-q"}, {"pack-refs", "--all"}, {"maintenance", "run", "--task=loose-objects"}} {
				assert.NoError(t, gitcmd.In(dir).Run(t.Context(), args...))
			}
			assert.Nil(t, apptest.Try[admin.GCResult](dir, "gc").Error)
		}
	})
	return func() { stopped.Store(true); running.Wait() }
}

// The processes share one identity and each other's leases, old ones included, so only lease ids keep them apart.
func TestLeasesAreLinearizable(t *testing.T) {
	eachBackend(t, func(t *testing.T, dir string, native bool) {
		const workers, stepsPerTask = 6, 5
		steps := 10 * *scale
		if native {
			steps *= 4
		}
		addTasks(t, dir, steps/stepsPerTask+1)
		var (
			clock   atomic.Int64
			mu      sync.Mutex
			leases  = map[string][]string{}
			history []porcupine.Operation
			applied = map[string]int{}
			running sync.WaitGroup
		)
		stop := maintain(t, dir)
		for worker := range workers {
			running.Go(func() {
				r := random(worker)
				verbs := []string{"claim", "claim", "claim", "claim", "claim", "renew", "renew", "release", "release", "release", "revoke", "done"}
				for step := range steps {
					in := request{verb: verbs[r.IntN(len(verbs))], task: fmt.Sprint("t", step/stepsPerTask+r.IntN(2))}
					age, brief := r.IntN(5)/4, r.IntN(3) == 0
					mu.Lock()
					if known := leases[in.task]; len(known) == 0 || in.verb == "claim" {
						in.verb, in.brief = "claim", brief
					} else {
						in.lease = known[max(0, len(known)-1-age)]
					}
					mu.Unlock()
					op := porcupine.Operation{ClientId: worker, Input: in, Call: clock.Add(1)}
					out := in.send(t, dir)
					op.Output, op.Return = out, clock.Add(1)
					mu.Lock()
					history = append(history, op)
					if out.applied {
						applied[in.verb]++
					}
					if in.verb == "claim" && out.applied {
						leases[in.task] = append(leases[in.task], out.lease)
					}
					mu.Unlock()
				}
			})
		}
		running.Wait()
		stop()
		t.Logf("%d commands, of which these changed something: %v", len(history), applied)
		require.Positive(t, applied["claim"])
		model := leaseModel()
		for _, part := range model.Partition(history) {
			require.True(t, porcupine.CheckOperations(model, part), "no order of these explains their answers: %+v", part)
		}
		requireSound(t, dir)
	})
}

func TestTheModelRefusesTwoHoldersAndALateWriter(t *testing.T) {
	t.Parallel()
	claim := func(at int64, lease string, brief bool) porcupine.Operation {
		return porcupine.Operation{Input: request{verb: "claim", brief: brief}, Output: answer{applied: true, lease: lease}, Call: at, Return: at + 1}
	}
	late := porcupine.Operation{Input: request{verb: "done", lease: "A"}, Output: answer{applied: true}, Call: 4, Return: 5}
	require.False(t, porcupine.CheckOperations(leaseModel(), []porcupine.Operation{claim(0, "A", false), claim(0, "B", false)}))
	require.False(t, porcupine.CheckOperations(leaseModel(), []porcupine.Operation{claim(0, "A", true), claim(2, "B", false), late}))
}
