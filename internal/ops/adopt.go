package ops

import (
	"errors"
	"strings"

	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
	"lodestar/plan"
)

// forkParent is the usual name of the remote that a fork was made from. Forges copy no state into a fork.
const forkParent = "upstream"

// adoptForkParent brings in the state of a fork's parent, and reports that remote's name if it had any.
func (c *Call) adoptForkParent() (string, error) {
	_, chosen := c.State.Git.Config("lodestar.remote")
	_, isFork := c.State.Git.Config("remote." + forkParent + ".url")
	usual, _ := c.RemoteName("") // there may be none
	if chosen || usual == forkParent {
		return "", nil
	}
	if !isFork {
		return "", c.warnOfBranchesWithoutState(usual)
	}
	remote, err := c.NewRemote(forkParent, sharedTimeout)
	if err != nil {
		return "", err
	}
	err = remote.Sync(c.Ctx, exchange.Options{NoPush: true})
	if errors.Is(err, state.ErrUnreachable) {
		c.Warn("could not look for state on %s; this merges it with what is made here: %s: %v",
			forkParent, c.pullFrom(forkParent).Cmd, err)
		return "", nil
	}
	if err != nil {
		return "", err
	}
	if err := LeftOut(remote); err != nil || len(remote.Report.Pulled) == 0 {
		return "", err
	}
	if c.State.Shared() || usual == "" {
		if err := c.LetForkParentDecide(forkParent); err != nil {
			return "", err
		}
	}
	return forkParent, c.State.CacheEndedPlans()
}

// LetForkParentDecide makes the remote that brought the state the usual one, if it is a fork's parent and the user has
// chosen none. In shared mode the fork would otherwise grant the tasks that its parent grants too.
func (c *Call) LetForkParentDecide(from string) error {
	_, chosen := c.State.Git.Config("lodestar.remote")
	usual, _ := c.RemoteName("") // there may be none
	if from != forkParent || chosen || usual == forkParent {
		return nil
	}
	if err := c.Workspace().ChooseRemote(c.Ctx, forkParent); err != nil {
		return err
	}
	c.Warn("set git's lodestar.remote to %s, where the state is", forkParent)
	return nil
}

// warnOfBranchesWithoutState points out a remote that has plans' branches and no state, as a fork does.
func (c *Call) warnOfBranchesWithoutState(remote string) error {
	if remote == "" {
		return nil
	}
	branches, err := c.State.Git.Refs("refs/remotes/" + remote + "/" + plan.BranchPrefix)
	if err != nil || len(branches) == 0 {
		return err
	}
	c.Warn("%s has the branches of plans, but no state was found there; if it is a fork, name its parent with "+
		"git remote add %s URL, and run: %s", remote, forkParent, c.pullFrom(forkParent).Cmd)
	return nil
}

func (c *Call) pullFrom(remote string) Next {
	if usual, _ := c.RemoteName(""); usual == remote {
		return c.Command("sync", "--code", "--pull")
	}
	return c.Command("sync", "--code", "--pull", "--remote", remote)
}

// syncedRemotes returns the remotes on which this clone has seen state.
func (c *Call) syncedRemotes() ([]string, error) {
	names, err := c.Workspace().RemoteNames(c.Ctx)
	if err != nil {
		return nil, err
	}
	var synced []string
	for _, name := range names {
		mirrors, err := c.State.Git.Refs(state.RemotesPrefix + name + "/")
		if err != nil {
			return nil, err
		}
		if len(mirrors) > 0 {
			synced = append(synced, name)
		}
	}
	return synced, nil
}

// PullCodeHints returns the commands that fetch the branches of open plans from wherever the state came from.
func (c *Call) PullCodeHints() []Next {
	remotes, _ := c.syncedRemotes() // a refusal can do without its hint
	var hints []Next
	for _, remote := range remotes {
		hints = append(hints, c.pullFrom(remote))
	}
	return hints
}

// FetchTargetHints returns the commands that fetch the ordinary branches of the remotes that the state came from.
func (c *Call) FetchTargetHints() []Next {
	remotes, _ := c.syncedRemotes() // a refusal can do without its hint
	var hints []Next
	for _, remote := range remotes {
		hints = append(hints, GitCmd(c.Workspace().LastingDir(), "fetch", remote))
	}
	return hints
}

// RemoteThatHas returns the remote on which the last exchange saw a plan's or a task's branch at a commit, or "".
func (c *Call) RemoteThatHas(branch, commit string) (string, error) {
	remotes, err := c.syncedRemotes()
	if err != nil {
		return "", err
	}
	for _, remote := range remotes {
		seen, err := c.State.Tip(state.RemotesPrefix + remote + "/code/" + strings.TrimPrefix(branch, "lodestar/"))
		if err != nil || string(seen) == commit {
			return remote, err
		}
	}
	return "", nil
}

// pullInsteadOfRestoring returns the commands that fetch a plan's missing branch, if other clones have worked on it.
// Making it anew from the recorded commits would leave out whatever else they put there.
func (c *Call) pullInsteadOfRestoring(p *plan.Plan, tasks []plan.Task) []Next {
	var elsewhere bool
	_ = c.State.ViewPlan(p.ID, func(p *state.Plan) error { // a refusal can do without its hint
		for i := range tasks {
			elsewhere = elsewhere || GrantedElsewhere(p, &tasks[i])
		}
		return nil
	})
	if !elsewhere {
		return nil
	}
	return c.PullCodeHints()
}
