package landings

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"slices"
	"strings"

	"lodestar/internal/ops"
	"lodestar/worktree"
)

// landingRequest is all that another process needs to land a task as the caller would.
type landingRequest struct {
	ID       string         `json:"id"`
	Task     string         `json:"task"`
	Message  string         `json:"message,omitempty"`
	Approved string         `json:"approved,omitempty"`
	Allow    worktree.Paths `json:"allow,omitempty"`
	// Done is set if the task is still to be marked done.
	Done *doneRequest `json:"done,omitempty"`

	// These say who asks.
	Op         string `json:"op"`
	Actor      string `json:"actor,omitempty"`
	Agent      string `json:"agent,omitempty"`
	Lease      string `json:"lease,omitempty"`
	Served     bool   `json:"served,omitempty"`
	Supervised bool   `json:"supervised,omitempty"`
	// Identity is the caller's gitIdentity.
	Identity string `json:"identity"`
}

// doneRequest is a completion, as it is written down.
type doneRequest struct {
	Agent      string         `json:"agent,omitempty"`
	Lease      string         `json:"lease,omitempty"`
	Commit     string         `json:"commit,omitempty"`
	Unchanged  bool           `json:"unchanged,omitempty"`
	FromTarget string         `json:"from_target,omitempty"`
	Allowed    worktree.Paths `json:"allowed,omitempty"`
	Checks     string         `json:"checks,omitempty"`
}

// landingAnswer is what the holder of LockMoves did with a request.
type landingAnswer struct {
	Landed bool `json:"landed,omitempty"`
	// Alone says that the landing was left out of a batch, and has to find out why by itself.
	Alone     bool     `json:"alone,omitempty"`
	Unblocked []string `json:"unblocked,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
	// Blame is set with Alone if the reason is known to be a check.
	Blame *blame `json:"blame,omitempty"`
}

func newLandingRequest(c *ops.Call, w *Work) landingRequest {
	r := landingRequest{
		ID: w.landingID, Task: w.Ref.Task, Message: w.message, Approved: w.Approved, Allow: w.allow,
		Op: c.OpName, Actor: c.ActorID(), Agent: c.Env.Agent, Lease: c.Env.Lease,
		Served: c.Env.Served, Supervised: c.Env.Supervised, Identity: gitIdentity(),
	}
	if done := w.pendingDone; done != nil {
		r.Done = &doneRequest{
			Agent: done.holder.AgentID, Lease: done.holder.LeaseID, Allowed: done.allowed, Checks: done.checks,
			Commit: done.code.commit, Unchanged: done.code.unchanged, FromTarget: done.code.fromTarget,
		}
	}
	return r
}

// landingFor returns the landing that was asked for, to be made in the repository of holder.
func (q *queuedLanding) landingFor(holder *ops.Call, planID string) *landing {
	c := ops.NewCall(holder.Ctx, ops.Env{
		Git: holder.State.Git, Elsewhere: true, Clock: holder.Env.Clock, Upkeep: holder.Env.Upkeep,
		Agent: q.Agent, Lease: q.Lease, Served: q.Served, Supervised: q.Supervised,
	}, q.Op)
	c.State = holder.State
	w := &Work{
		Ref:      ops.TaskRef{Plan: planID, Task: q.Task},
		Approved: q.Approved, message: q.Message, allow: q.Allow, landingID: q.ID,
	}
	if done := q.Done; done != nil {
		w.pendingDone = &completion{
			holder:  &ops.Holder{Call: c, Ref: w.Ref, AgentID: done.Agent, LeaseID: done.Lease},
			code:    recordedCode{commit: done.Commit, unchanged: done.Unchanged, fromTarget: done.FromTarget},
			allowed: done.Allowed,
			checks:  done.Checks,
		}
	}
	return &landing{Call: c, Work: w, queued: q}
}

// identify makes c act as the agent that asked, if one did.
func (r *landingRequest) identify(c *ops.Call) (err error) {
	c.ActorKnown = true
	if r.Actor != "" {
		c.Actor, err = c.State.Agent(r.Actor)
	}
	return err
}

// gitIdentity sums up the variables that tell git who commits and with which settings. A process makes commits only
// for those that agree with it, or a task's commit would bear another's name or signature.
func gitIdentity() string {
	prefixes := []string{"GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG", "EMAIL=", "HOME=", "XDG_CONFIG_HOME="}
	pairs := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
	})
	slices.Sort(pairs)
	sum := sha256.Sum256([]byte(strings.Join(pairs, "\x00")))
	return hex.EncodeToString(sum[:16])
}
