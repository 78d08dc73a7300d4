package ops

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
)

// Call is one run of an operation. It opens the repository only when asked, and collects hints and warnings.
type Call struct {
	Ctx    context.Context
	OpName string
	// InFlow is set on the call through which a flow runs another operation.
	InFlow bool
	*callState
	*callerState
}

// callState is what a call shares with every call that is derived from it.
type callState struct {
	// reportsWorktrees is the operation's Info.ReportsWorktrees.
	reportsWorktrees bool

	State *state.Store
	// remote is the arbiter of shared mode, once it was needed.
	remote *exchange.Remote
	// ActorStale is set once the agent's own ref has been written.
	ActorStale bool
	// Read names the box that this call showed.
	Read state.Box

	Warnings []string
}

// callerState says who calls from where, and what they should run next.
type callerState struct {
	Env Env
	// Actor is the acting agent, once it has been looked up and if there is one.
	Actor      *state.Agent
	ActorKnown bool
	Next       []Next
}

// NewCall starts a call that shares nothing with any other. The caller closes it.
func NewCall(ctx context.Context, env Env, op string) *Call {
	return &Call{Ctx: ctx, OpName: op, callState: &callState{}, callerState: &callerState{Env: env}}
}

// WithContext returns a call that runs under ctx. It shares the environment, the store, the actor, the warnings and
// the hints with c.
func (c *Call) WithContext(ctx context.Context) *Call {
	derived := *c
	derived.Ctx = ctx
	return &derived
}

// Uncancelled returns a call for steps that must finish although c is interrupted. It shares all else with c.
func (c *Call) Uncancelled() *Call { return c.WithContext(context.WithoutCancel(c.Ctx)) }

// Named returns a call whose commits are recorded under another operation's name. It shares all else with c.
func (c *Call) Named(op string) *Call {
	derived := *c
	derived.OpName = op
	return &derived
}

// ForFlow returns a call through which a flow runs another operation in env. It shares the store with c, and adds to
// c's warnings. Who acts in it is its own affair, and so are its hints, which would lead out of the flow.
func (c *Call) ForFlow(env Env) *Call {
	own := *c.callerState
	own.Env, own.Next = env, nil
	derived := *c
	derived.InFlow, derived.callerState = true, &own
	return &derived
}

// OpenRepository opens the repository, whether or not Lodestar is set up in it.
func (c *Call) OpenRepository() error {
	if c.State != nil {
		return nil
	}
	git := c.Env.Git
	if git == nil {
		var err error
		git, err = gitstore.Open(c.Env.Dir)
		if err != nil {
			return err
		}
	}
	c.State = state.New(git)
	c.State.Now = c.Now
	c.State.Arbiter = arbiter{c}
	return nil
}

// Now returns the time as it is stored: in UTC, to the millisecond.
func (c *Call) Now() time.Time {
	clock := c.Env.Clock
	if clock == nil {
		clock = time.Now
	}
	return clock().UTC().Truncate(time.Millisecond)
}

// Open opens an initialised repository and returns its settings.
func (c *Call) Open() (*settings.Settings, error) {
	if err := c.OpenRepository(); err != nil {
		return nil, err
	}
	return c.State.Settings()
}

// Close closes the repository, unless it is the one that the front end gave.
func (c *Call) Close() {
	if c.State != nil && c.Env.Git == nil {
		_ = c.State.Git.Close() // everything written is already durable
	}
}

// finish does what follows every operation.
func (c *Call) finish() {
	if c.remote != nil {
		c.SyncResult(c.remote)
	}
	if c.State == nil {
		return
	}
	c.markSeen()
	c.mentionMail()
	if c.State.Wrote && c.Env.Notify != nil {
		c.Env.Notify(c.State.Git)
	}
	if c.State.Wrote && c.Env.Upkeep != nil && c.State.UpkeepDue() {
		c.Env.Upkeep(c.State.Git.CommonDir())
	}
}

// Warn adds a warning to the reply, unless it is there already.
func (c *Call) Warn(message string, args ...any) {
	if text := fmt.Sprintf(message, args...); !slices.Contains(c.Warnings, text) {
		c.Warnings = append(c.Warnings, text)
	}
}

// Event describes a commit made by this call.
func (c *Call) Event(task, summary string, args ...any) state.Event {
	return state.Event{Op: c.OpName, Summary: fmt.Sprintf(summary, args...), Task: task, Agent: c.Author()}
}
