package report

import (
	"context"
	"strings"
	"sync"

	"lodestar/gitstore"
	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

// Observer reads a repository for the live views. It changes no state, and is safe for concurrent use.
type Observer struct {
	env ops.Env

	// timelines has each plan's history as far as it was read.
	reading   sync.Mutex
	timelines map[string]*timeline

	finishers finishers
}

// Observe opens the repository at env.Dir, in which Lodestar has to be set up.
func Observe(ctx context.Context, env ops.Env) (*Observer, error) {
	o := &Observer{env: ops.Env{Dir: env.Dir, Elsewhere: true}, timelines: map[string]*timeline{}}
	o.env.Git, _ = ops.OpenLasting(env.Dir) // the first read says why it does not open
	if _, err := observe(ctx, o, func(*ops.Call) (struct{}, error) { return struct{}{}, nil }); err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

// Env returns the environment in which the Observer reads, for other operations on the same repository. It outlasts
// the worktree in which it was opened.
func (o *Observer) Env() ops.Env { return o.env }

// Close closes the repository.
func (o *Observer) Close() {
	if o.env.Git != nil {
		_ = o.env.Git.Close() // nothing was written
	}
}

// observe runs a read as an operation. Its error is an *Error.
func observe[Res any](ctx context.Context, o *Observer, read func(*ops.Call) (Res, error)) (res Res, err error) {
	op := ops.Op[struct{}, Res]{Info: ops.Info{Name: "status"}, Func: func(c *ops.Call, _ struct{}) (res Res, err error) {
		if err := c.Identify(); err != nil {
			return res, err
		}
		return read(c)
	}}
	reply := op.Do(ctx, o.env, struct{}{})
	if !reply.OK {
		return res, reply.Error
	}
	return *reply.Data, nil
}

// viewPlanAt views a plan as it is, or with a revision as it was then, with the leases that were live.
func viewPlanAt(c *ops.Call, id, revision string, fn func(*state.Plan) error) error {
	if revision == "" {
		return c.State.ViewPlan(id, fn)
	}
	revision, err := fullRevision(c, id, revision)
	if err != nil {
		return err
	}
	unknown := ops.Refuse(ops.NotFound, "plan %s has no revision %q", id, revision)
	if plan.CheckID(id) != nil || state.CheckCommits(revision) != nil {
		return unknown
	}
	for commit, err := range c.State.Git.Log(gitstore.Hash(revision), "") {
		if err == nil {
			c.State.Now = commit.Time.UTC
			err = c.State.ViewPlanAt(id, commit.Hash, fn)
		}
		if commit.Hash == "" || ops.IsError[*state.DamagedError](err) {
			break
		}
		return err
	}
	return unknown
}

// fullRevision returns the commit of a plan's history that starts with an abbreviated hash. What abbreviates none is
// returned as it is.
func fullRevision(c *ops.Call, id, given string) (string, error) {
	const shortest = 4
	if len(given) < shortest || state.CheckCommits(given) == nil || plan.CheckID(id) != nil {
		return given, nil
	}
	tip, err := c.State.Tip(state.PlanPrefix + id)
	if err != nil || tip == "" {
		return given, err
	}
	var matches []string
	for commit, err := range c.State.Git.Log(tip, "") {
		if err != nil {
			return "", err
		}
		if strings.HasPrefix(string(commit.Hash), strings.ToLower(given)) {
			matches = append(matches, string(commit.Hash))
		}
	}
	switch len(matches) {
	case 0:
		return given, nil
	case 1:
		return matches[0], nil
	}
	return "", ops.Refuse(ops.InvalidInput, "%d revisions of plan %s start with %s: give more of the hash",
		len(matches), id, given)
}
