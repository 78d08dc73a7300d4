package runner

import (
	"context"
	"sync"

	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
)

// agentPool is the agents under whose names workers run. Each works on one task at a time.
type agentPool struct {
	sync.Mutex
	idle   []agents.Agent
	joined int
}

// newJob returns a job with an agent of its own, on a task or for the empty task on the plan.
func (r *run) newJob(ctx context.Context, task string) (*job, error) {
	r.agents.Lock()
	defer r.agents.Unlock()
	j := &job{run: r, task: task}
	if len(r.agents.idle) > 0 {
		j.agent = r.agents.idle[0]
		r.agents.idle = r.agents.idle[1:]
		return j, nil
	}
	r.agents.joined++
	return j, j.join(ctx, r.team.Member(r.agents.joined), r.workerFor())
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

// freeAgent makes a job's agent free for another, unless it has its next task already.
func (j *job) freeAgent(ctx context.Context) {
	j.setDoing(context.WithoutCancel(ctx), "")
	if j.next != nil {
		return
	}
	j.agents.Lock()
	defer j.agents.Unlock()
	j.agents.idle = append(j.agents.idle, j.agent)
}

// leaveAgents lets the agents leave, so that status does not show them after the run.
func (r *run) leaveAgents(ctx context.Context) {
	for _, agent := range r.agents.idle {
		env := r.env
		env.Agent = agent.AgentID
		r.own().warnOf(agents.AgentLeave.Do(ctx, env, struct{}{}).Error)
	}
}

// setDoing shows in status what the job's agent does. That is a courtesy, and may fail.
func (j *job) setDoing(ctx context.Context, doing string) {
	env := j.env
	env.Agent = j.agent.AgentID
	agents.AgentHeartbeat.Do(ctx, env, agents.AgentHeartbeatRequest{Doing: &doing})
}
