package ops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
	"lodestar/plan"
	"lodestar/worktree"
)

// call is one run of an operation. It opens the repository only when asked, and collects hints and warnings.
type call struct {
	ctx context.Context
	env Env
	op  string

	state *state.Store
	// remote is the arbiter of shared mode, once it was needed.
	remote *exchange.Remote
	// actor is the acting agent, once it has been looked up and if there is one.
	actor      *state.Agent
	actorKnown bool
	// actorStale is set once the agent's own ref has been written, and read names the box that this call showed.
	actorStale bool
	read       state.Box

	// inFlow is set while a flow runs another operation.
	inFlow bool

	next     []Next
	warnings []string
}

// openRepository opens the repository, whether or not Lodestar is set up in it.
func (c *call) openRepository() error {
	if c.state != nil {
		return nil
	}
	git := c.env.Git
	if git == nil {
		var err error
		if git, err = gitstore.Open(c.env.Dir); err != nil {
			return err
		}
	}
	c.state = state.New(git)
	c.state.Arbiter = arbiter{c}
	return nil
}

// open opens an initialised repository and returns its settings.
func (c *call) open() (*settings.Settings, error) {
	if err := c.openRepository(); err != nil {
		return nil, err
	}
	return c.state.Settings()
}

func (c *call) close() {
	if c.state != nil && c.env.Git == nil {
		_ = c.state.Git.Close() // everything written is already durable
	}
}

// finish does what follows every operation.
func (c *call) finish() {
	if c.remote != nil {
		c.syncResult(c.remote)
	}
	if c.state != nil {
		c.mentionMail()
	}
	if c.state != nil && c.state.Wrote && c.env.Upkeep != nil && c.state.UpkeepDue() {
		c.env.Upkeep(c.state.Git.CommonDir())
	}
}

// explain adds the way out to errors that any operation can meet.
func (c *call) explain(err error) error {
	if missing, ok := errors.AsType[*state.NotFoundError](err); ok && missing.Kind == "plan" {
		return c.noSuchPlan(missing.ID)
	}
	if wrong, ok := errors.AsType[*plan.StateError](err); ok {
		return c.wrongState(wrong, WrongState)
	}
	causeUnknown := hasCode(err, Internal) || is[*worktree.CommitError](err) && !outOfSpace(err)
	if causeUnknown && c.state != nil && gitcmd.DiskFull(c.state.Git.CommonDir()) {
		return refuse(DiskFull, "%v: %v", gitstore.ErrDiskFull, err)
	}
	switch e := Classify(err); e.Code {
	case NotInitialized:
		return e.try(c.cmd("init"))
	case NotARepository:
		if _, statErr := os.Stat(c.env.Dir); c.env.Dir != "" && statErr != nil {
			return refuse(NotARepository, "there is no directory %s", c.env.Dir)
		}
		return refuse(NotARepository, "%v: run lodestar inside one, or make one with git init", err)
	case RemoteRewound:
		e.Message += "; a sync restores it from here"
		return e.try(c.cmd("sync"))
	case RemoteRefused:
		if config, _ := c.open(); config != nil && !config.Sync.Branches && strings.Contains(e.Message, state.RefPrefix) {
			e.Message += "; if it accepts only branches, carry the state on branches with the setting sync.branches"
			return e.try(c.cmd("config.set", "sync.branches", "true"))
		}
	case CorruptState, Busy:
		if c.op != "doctor" && len(e.next) == 0 {
			return e.try(c.cmd("doctor"))
		}
	}
	return err
}

func (c *call) warn(message string, args ...any) {
	if text := fmt.Sprintf(message, args...); !slices.Contains(c.warnings, text) {
		c.warnings = append(c.warnings, text)
	}
}

// event describes a commit made by this call.
func (c *call) event(task, summary string, args ...any) state.Event {
	return state.Event{Op: c.op, Summary: fmt.Sprintf(summary, args...), Task: task, Agent: c.actorID()}
}
