package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
)

// unattendedTimeout ends a sync that nobody watches, which a silent server or a dialog box would hold up for good.
const unattendedTimeout = 10 * time.Minute

// sharedTimeout bounds the fetches and pushes that other commands make by themselves.
const sharedTimeout = 30 * time.Second

// remoteName returns the remote to use: the one given, else git's lodestar.remote, else origin or the only one.
func (c *call) remoteName(given string) (string, error) {
	if given == "" {
		given, _ = c.state.Git.Config("lodestar.remote")
	}
	name := cmp.Or(given, "origin")
	if _, known := c.state.Git.Config("remote." + name + ".url"); known && state.CheckBranch(name) == nil {
		return name, nil
	}
	out, err := c.git().Line(c.ctx, "remote")
	switch remotes := strings.Fields(out); {
	case err != nil:
		return "", err
	case len(remotes) == 0:
		return "", refuse(NotFound, "this repository has no remote: add one with git remote add")
	case given == "" && len(remotes) == 1:
		return remotes[0], nil
	case given == "":
		return "", refuse(Ambiguous, "there are several remotes (%s) and no origin: choose one with git config lodestar.remote NAME", Few(remotes))
	default:
		return "", missing("remote", name, remotes)
	}
}

// newRemote prepares an exchange. Git's lodestar.timeout, in seconds, overrides the bound on each fetch and push.
func (c *call) newRemote(given string, timeout time.Duration) (*exchange.Remote, error) {
	name, err := c.remoteName(given)
	if err != nil {
		return nil, err
	}
	if seconds, ok := c.state.Git.Config("lodestar.timeout"); ok {
		if timeout, err = time.ParseDuration(seconds + "s"); err != nil {
			return nil, refuse(InvalidInput, "git's lodestar.timeout is %q, which is not a number of seconds", seconds)
		}
	}
	git := gitcmd.State(c.state.Git.CommonDir())
	git.Dir = cmp.Or(c.mainDir(), git.Dir) // a remote's relative path starts there
	if git.OwnGroup = false; c.env.Confirm == nil {
		git = git.Unattended()
	}
	return &exchange.Remote{Store: c.state, Name: name, Git: git, Timeout: timeout, Code: planCode{c}}, nil
}

// arbiter is the remote of shared mode, looked up only when a write needs it.
type arbiter struct{ *call }

func (c *call) sharedRemote() (_ *exchange.Remote, err error) {
	if c.remote == nil {
		if c.remote, err = c.newRemote("", sharedTimeout); hasCode(err, NotFound) {
			return nil, fmt.Errorf("%w: sync.mode is shared, but %w", state.ErrUnreachable, errors.New(err.Error()))
		}
	}
	return c.remote, err
}

// Decide implements state.Arbiter.
func (a arbiter) Decide(ctx context.Context, ref string, decide func(gitstore.Hash) (state.Decision, error)) error {
	remote, err := a.sharedRemote()
	if err != nil {
		return err
	}
	return remote.Decide(ctx, ref, decide)
}

// catchUp fetches in shared mode, for an operation that looks at state or code before it decides.
func (c *call) catchUp() error {
	if _, err := c.open(); err != nil || !c.state.Shared() {
		return err
	}
	remote, err := c.sharedRemote()
	if err != nil {
		return err
	}
	if err := remote.CatchUp(c.ctx); err != nil {
		return err
	}
	for _, ref := range slices.Sorted(maps.Keys(remote.Troubles())) {
		c.warn("%s is not up to date: %v", ref, remote.Troubles()[ref])
	}
	return nil
}

// adoptRemote brings in the state that the remote already has, and reports that remote's name if it had any.
func (c *call) adoptRemote() (string, error) {
	remote, err := c.newRemote("", sharedTimeout)
	if err != nil {
		return "", nil //nolint:nilerr // without one clear remote there is nothing to adopt
	}
	if err := remote.Sync(c.ctx, exchange.Options{NoPush: true}); errors.Is(err, state.ErrUnreachable) {
		c.warn("could not look for state on %s; a later sync merges it with what is made here: %v", remote.Name, err)
		return "", nil
	} else if err != nil {
		return "", err
	}
	if err := leftOut(remote); err != nil || len(remote.Report.Pulled) == 0 {
		return "", err
	}
	return remote.Name, c.state.NoteOver()
}
