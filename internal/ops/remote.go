package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
)

// UnattendedTimeout ends a sync that nobody watches, which a silent server or a dialog box would hold up for good.
const UnattendedTimeout = 10 * time.Minute

// sharedTimeout bounds the fetches and pushes that other commands make by themselves.
const sharedTimeout = 30 * time.Second

// RemoteName returns the remote to use: the one given, else git's lodestar.remote, else origin or the only one.
func (c *Call) RemoteName(given string) (string, error) {
	if given == "" {
		given, _ = c.State.Git.Config("lodestar.remote")
	}
	name := cmp.Or(given, "origin")
	if _, known := c.State.Git.Config("remote." + name + ".url"); known && state.CheckBranch(name) == nil {
		return name, nil
	}
	remotes, err := c.Workspace().RemoteNames(c.Ctx)
	switch {
	case err != nil:
		return "", err
	case len(remotes) == 0:
		return "", Refuse(NotFound, "this repository has no remote: add one with git remote add")
	case given == "" && len(remotes) == 1:
		return remotes[0], nil
	case given == "":
		return "", Refuse(Ambiguous, "there are several remotes (%s) and no origin: "+
			"choose one with git config lodestar.remote NAME", phrase.Few(remotes))
	default:
		return "", UnknownName("remote", name, remotes)
	}
}

// NewRemote prepares an exchange. Git's lodestar.timeout, in seconds, overrides the bound on each fetch and push.
func (c *Call) NewRemote(given string, timeout time.Duration) (*exchange.Remote, error) {
	name, err := c.RemoteName(given)
	if err != nil {
		return nil, err
	}
	if seconds, ok := c.State.Git.Config("lodestar.timeout"); ok {
		timeout, err = time.ParseDuration(seconds + "s")
		if err != nil {
			return nil, Refuse(InvalidInput, "git's lodestar.timeout is %q, which is not a number of seconds", seconds)
		}
	}
	attended := c.Env.Confirm != nil
	git := c.Workspace().GitForRemotes(attended)
	return &exchange.Remote{Store: c.State, Name: name, Git: git, Timeout: timeout, Code: planCode{c}}, nil
}

// arbiter is the remote of shared mode, looked up only when a write needs it.
type arbiter struct{ *Call }

// sharedRemote returns the remote of shared mode, which moves branches under the context of c.
func (c *Call) sharedRemote() (*exchange.Remote, error) {
	if c.remote == nil {
		remote, err := c.NewRemote("", sharedTimeout)
		if HasCode(err, NotFound) {
			// The cause is given as text, or its code would be the one that is reported.
			return nil, fmt.Errorf("%w: sync.mode is shared, but %s", state.ErrUnreachable, err.Error())
		}
		if err != nil {
			return nil, err
		}
		c.remote = remote
	}
	c.remote.Code = planCode{c}
	return c.remote, nil
}

// Decide implements state.Arbiter.
func (a arbiter) Decide(ctx context.Context, ref string, decide func(gitstore.Hash) (state.Decision, error)) error {
	remote, err := a.WithContext(ctx).sharedRemote()
	if err != nil {
		return err
	}
	// Branches follow what the remote has accepted, also for other callers, even if this one is interrupted.
	remote.Code = planCode{a.WithContext(context.WithoutCancel(ctx))}
	return remote.Decide(ctx, ref, decide)
}

// CatchUp fetches in shared mode, for an operation that looks at state or code before it decides.
func (c *Call) CatchUp() error {
	if _, err := c.Open(); err != nil || !c.State.Shared() {
		return err
	}
	remote, err := c.sharedRemote()
	if err != nil {
		return err
	}
	if err := remote.CatchUp(c.Ctx); err != nil {
		return err
	}
	for _, ref := range slices.Sorted(maps.Keys(remote.RefErrors())) {
		c.Warn("%s is not up to date: %v", ref, remote.RefErrors()[ref])
	}
	return nil
}

// AdoptRemote brings in the state that the remote already has, and reports that remote's name if it had any.
func (c *Call) AdoptRemote() (string, error) {
	remote, err := c.NewRemote("", sharedTimeout)
	if err != nil {
		return "", nil //nolint:nilerr // without one clear remote there is nothing to adopt
	}
	err = remote.Sync(c.Ctx, exchange.Options{NoPush: true})
	if errors.Is(err, state.ErrUnreachable) {
		c.Warn("could not look for state on %s; a later sync merges it with what is made here: %v", remote.Name, err)
		return "", nil
	}
	if err != nil {
		return "", err
	}
	if err := LeftOut(remote); err != nil || len(remote.Report.Pulled) == 0 {
		return "", err
	}
	return remote.Name, c.State.CacheEndedPlans()
}
