package ops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
	"lodestar/plan"
	"lodestar/worktree"
)

// Call is one run of an operation. It opens the repository only when asked, and collects hints and warnings.
type Call struct {
	Ctx    context.Context
	OpName string
	*callState
}

// callState is what a call shares with the calls that are derived from it.
type callState struct {
	Env Env

	State *state.Store
	// remote is the arbiter of shared mode, once it was needed.
	remote *exchange.Remote
	// Actor is the acting agent, once it has been looked up and if there is one.
	Actor      *state.Agent
	ActorKnown bool
	// ActorStale is set once the agent's own ref has been written, and read names the box that this call showed.
	ActorStale bool
	Read       state.Box

	// InFlow is set while a flow runs another operation.
	InFlow bool

	Next     []Next
	Warnings []string
}

// NewCall starts a call that shares nothing with any other. The caller closes it.
func NewCall(ctx context.Context, env Env, op string) *Call {
	return &Call{Ctx: ctx, OpName: op, callState: &callState{Env: env}}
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
	if c.State != nil {
		c.mentionMail()
	}
	if c.State != nil && c.State.Wrote && c.Env.Upkeep != nil && c.State.UpkeepDue() {
		c.Env.Upkeep(c.State.Git.CommonDir())
	}
}

// explain adds the way out to errors that any operation can meet.
func (c *Call) explain(err error) error {
	if missing, ok := errors.AsType[*state.NotFoundError](err); ok && missing.Kind == "plan" {
		return c.noSuchPlan(missing.ID)
	}
	if wrong, ok := errors.AsType[*plan.StateError](err); ok {
		return c.WrongState(wrong, WrongState)
	}
	causeUnknown := HasCode(err, Internal) || IsError[*worktree.CommitError](err) && !outOfSpace(err)
	if causeUnknown && c.State != nil && gitcmd.DiskFull(c.State.Git.CommonDir()) {
		return Refuse(DiskFull, "%v: %v", gitstore.ErrDiskFull, err)
	}
	switch e := Classify(err); e.Code {
	case NotInitialized:
		return e.Try(c.Command("init"))
	case NotARepository:
		if _, statErr := os.Stat(c.Env.Dir); c.Env.Dir != "" && statErr != nil {
			return Refuse(NotARepository, "there is no directory %s", c.Env.Dir)
		}
		return Refuse(NotARepository, "%v: run lodestar inside one, or make one with git init", err)
	case RemoteRewound:
		e.Message += "; a sync restores it from here"
		return e.Try(c.Command("sync"))
	case RemoteRefused:
		if config, _ := c.Open(); config != nil && !config.Sync.Branches && strings.Contains(e.Message, state.RefPrefix) {
			e.Message += "; if it accepts only branches, carry the state on branches with the setting sync.branches"
			return e.Try(c.Command("config.set", "sync.branches", "true"))
		}
	case CorruptState, Busy:
		if c.OpName != "doctor" && len(e.Hints) == 0 {
			return e.Try(c.Command("doctor"))
		}
	}
	return err
}

func (c *Call) Warn(message string, args ...any) {
	if text := fmt.Sprintf(message, args...); !slices.Contains(c.Warnings, text) {
		c.Warnings = append(c.Warnings, text)
	}
}

// Event describes a commit made by this call.
func (c *Call) Event(task, summary string, args ...any) state.Event {
	return state.Event{Op: c.OpName, Summary: fmt.Sprintf(summary, args...), Task: task, Agent: c.ActorID()}
}
