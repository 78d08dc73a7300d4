package ops

import "lodestar/internal/state"

// WorkerKey is the key in an agent's meta that marks it as a supervisor's worker. Its value is a WorkerKind.
const WorkerKey = "run.worker"

// WorkerKind says what kind of program works under a supervisor's agent.
type WorkerKind string

// The kinds of worker.
const (
	HostWorker    WorkerKind = "host"
	CommandWorker WorkerKind = "command"
)

// ActsUnderRun reports whether the acting agent is one of a supervisor's.
func (c *Call) ActsUnderRun() bool { return c.Actor != nil && c.Actor.Meta[WorkerKey] != "" }

// Supervised reports whether instructions are for a worker whose work a supervisor finishes.
func (c *Call) Supervised() bool { return c.Env.Supervised || c.ActsUnderRun() }

// WorkerKind returns the kind of the agent with this id, or "" if it is not known as a supervisor's.
func (c *Call) WorkerKind(id string) (WorkerKind, error) {
	if id == "" {
		return "", nil
	}
	agent, err := c.State.Agent(id)
	if IsError[*state.NotFoundError](err) { // the agent's ref has not been fetched with the plan's
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return WorkerKind(agent.Meta[WorkerKey]), nil
}
