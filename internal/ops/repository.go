package ops

import (
	"context"
	"path/filepath"

	"lodestar/gitstore"
	"lodestar/internal/state"
)

// OpenLasting opens the repository that holds dir by way of its main checkout, since a linked worktree may be removed
// while a server or a supervisor runs.
func OpenLasting(dir string) (*gitstore.Store, error) {
	here, err := gitstore.Open(dir)
	if err != nil || here.GitDir() == here.CommonDir() {
		return here, err
	}
	common := here.CommonDir()
	_ = here.Close()
	return gitstore.OpenGitDir(common)
}

// InCheckout returns env for a call in a directory that its caller named, and a function to call afterwards. The
// directory must belong to env's repository, because a server runs outside the sandbox that keeps an agent from others.
func (env Env) InCheckout(given string) (_ Env, done func(), err error) {
	dir, err := filepath.Abs(env.Path(given))
	if err != nil {
		return env, nil, err
	}
	served := env.Git
	if served == nil { // the repository may have been made since the server started
		served, err = gitstore.Open(env.Dir)
		if err != nil {
			return env, nil, err
		}
		defer func() { _ = served.Close() }() // only read
	}
	if git, err := gitstore.Open(dir); err == nil {
		done = func() { _ = git.Close() } // everything written is already durable
		if git.CommonDir() == served.CommonDir() {
			env.Git, env.Dir, env.Elsewhere = git, dir, false
			return env, done, nil
		}
		done()
	}
	return env, nil, Refuse(InvalidInput, "dir %q is not a checkout of the repository that this server serves", given)
}

// Directories returns the top of the checkout that holds env.Dir, or "" where there are no files, and the repository's
// directory for local files. Lodestar need not be set up there.
func (env Env) Directories() (top, local string, err error) {
	git, err := gitstore.Open(env.Dir)
	if err != nil {
		return "", "", err
	}
	defer func() { _ = git.Close() }() // only read
	return git.WorkTree(), git.LocalDir(), nil
}

// WatchState returns a channel that receives soon after any state may have changed, until ctx ends. Without an open
// repository it never receives.
func (env Env) WatchState(ctx context.Context) (<-chan struct{}, error) {
	return env.watch(ctx, state.RefPrefix)
}

// WatchPlan is WatchState for one plan.
func (env Env) WatchPlan(ctx context.Context, id string) (<-chan struct{}, error) {
	return env.watch(ctx, state.PlanPrefix+id)
}

func (env Env) watch(ctx context.Context, prefix string) (<-chan struct{}, error) {
	if env.Git == nil {
		return nil, nil
	}
	return env.Git.Watch(ctx, prefix)
}
