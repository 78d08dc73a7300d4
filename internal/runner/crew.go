package runner

import (
	"context"
	"sync"

	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
)

// crew is the agents under whose names workers run. Each works on one task at a time.
type crew struct {
	sync.Mutex
	idle   []agents.Agent
	joined int
}

// hire returns a job with an agent of its own, on a task or for the empty task on the plan.
func (r *run) hire(ctx context.Context, task string) (*job, error) {
	r.crew.Lock()
	defer r.crew.Unlock()
	j := &job{run: r, task: task}
	if len(r.crew.idle) > 0 {
		j.agent, r.crew.idle = r.crew.idle[0], r.crew.idle[1:]
		return j, nil
	}
	r.crew.joined++
	return j, j.join(ctx, r.team.Member(r.crew.joined), r.workerFor())
}

// join makes the job act under an agent, whose record tells the operations what kind of worker calls them.
func (j *job) join(ctx context.Context, name string, w worker) error {
	kind := string(w.kind())
	if j.agent.Meta[ops.WorkerKey] == kind {
		return nil
	}
	request := agents.AgentJoinRequest{Name: name, Role: "worker", Meta: []string{ops.WorkerKey + "=" + kind}}
	joined, err := do(ctx, j, &agents.AgentJoin, request)
	if err != nil {
		return err
	}
	j.agent = joined.Agent
	return nil
}

// retire makes a job's agent free for another.
func (j *job) retire(ctx context.Context) {
	j.setDoing(context.WithoutCancel(ctx), "")
	j.crew.Lock()
	defer j.crew.Unlock()
	j.crew.idle = append(j.crew.idle, j.agent)
}

// dismiss lets the agents leave, so that status does not show them after the run.
func (r *run) dismiss(ctx context.Context) {
	for _, agent := range r.crew.idle {
		env := r.env
		env.Agent = agent.AgentID
		r.own().try(agents.AgentLeave.Do(ctx, env, struct{}{}).Error)
	}
}

// setDoing shows in status what the job's agent does. That is a courtesy, and may fail.
func (j *job) setDoing(ctx context.Context, doing string) {
	env := j.env
	env.Agent = j.agent.AgentID
	agents.AgentHeartbeat.Do(ctx, env, agents.AgentHeartbeatRequest{Doing: &doing})
}
