// Package exchange shares state with a git remote, through the git program.
//
// Sync fetches, merges and pushes everything. Decide is the arbiter of shared mode, and reads in this order: a request
// waits in the queue of its process (queue.go), is decided with the others there into one batch (batch.go), which is
// pushed until it wins or loses (contend.go, or steps.go without atomic pushes), and only a win moves local refs and
// answers the request (decide.go).
package exchange

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/state"
)

// The remote's refs, and where each kind is mirrored below this clone's prefix for that remote.
const (
	branchRefs   = "refs/heads/"
	branchPrefix = branchRefs + "lodestar-state/"
	codePrefix   = branchRefs + "lodestar/"

	stateMirror  = "state/"
	branchMirror = "branches/"
	codeMirror   = "code/"
)

// ErrRewound refuses to decide on a remote that has lost history.
var ErrRewound = errors.New("the remote's state was deleted or moved back")

// Code is how an exchange reaches the branches of plans and tasks.
type Code interface {
	// Open reports whether the state says that work goes on on a branch.
	Open(branch string) bool
	// Retired reports whether an open branch, which a remote lacks, seems to have been merged and deleted there.
	Retired(remote, branch string, tip gitstore.Hash) bool
	// Absorb brings a remote's commit into a local branch, which it makes if need be.
	Absorb(branch string, commit gitstore.Hash) error
	// PlanRenamed follows a plan that had to give its id up.
	PlanRenamed(from, to string) error
	// TaskOverruled follows a task on which one clone's work lost, given the plan's commit here before that.
	TaskOverruled(plan string, o state.Overruling, before gitstore.Hash) error
}

// Remote is one remote, for the length of one operation.
type Remote struct {
	Store *state.Store
	Name  string
	Git   gitcmd.Git
	// Timeout bounds each fetch and push; 0 means no bound.
	Timeout time.Duration
	Code    Code

	// Report collects what happened.
	Report Report
	// fetched is when this operation last caught up.
	fetched time.Time
	// troubles holds why a ref could not be brought up to date.
	troubles map[string]error
	// vetted holds the code that the pre-push hook has passed.
	vetted []offer
	// targets are the places that a push goes to, once they were looked up.
	targets []target
	// answerLost is set once a push that reached the remote got no answer.
	answerLost bool
}

// tips maps the names of local refs to commits.
type tips map[string]gitstore.Hash

func (t tips) names() []string {
	// Settings go first, since they say how plans are indexed.
	return slices.SortedFunc(maps.Keys(t), func(a, b string) int {
		return strings.Compare(strings.TrimPrefix(a, state.ConfigRef), strings.TrimPrefix(b, state.ConfigRef))
	})
}

func (r *Remote) mirror(kind string) string { return state.RemotesPrefix + r.Name + "/" + kind }

// list returns the refs below one prefix, named as they would be below another.
func (r *Remote) list(prefix, as string) (tips, error) {
	refs, err := r.Store.Git.Refs(prefix)
	found := make(tips, len(refs))
	for _, ref := range refs {
		found[as+ref.Name[len(prefix):]] = ref.Hash
	}
	return found, err
}

// statePrefixes says where the remote keeps state, and where that is mirrored.
func (r *Remote) statePrefixes() (prefix, mirror string) {
	if config, err := r.Store.Settings(); err == nil && config.Sync.Branches {
		return branchPrefix, r.mirror(branchMirror)
	}
	return state.RefPrefix, r.mirror(stateMirror)
}

// seen returns the remote's state as it was last fetched or pushed.
func (r *Remote) seen() (tips, error) {
	_, mirror := r.statePrefixes()
	return r.list(mirror, state.RefPrefix)
}

// lock admits one exchange of this clone at a time, so that the mirrors belong to it.
func (r *Remote) lock(ctx context.Context) (func(), error) { return r.Store.Git.Lock(ctx, "exchange") }

func (r *Remote) run(ctx context.Context, args ...string) ([]byte, error) {
	return r.runAt(ctx, target{name: r.Name}, args...)
}

// runAt runs a git command that talks to a target, within the timeout.
func (r *Remote) runAt(ctx context.Context, at target, args ...string) ([]byte, error) {
	limited := ctx
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("no answer within %v", r.Timeout))
		defer cancel()
	}
	git := r.Git.WithEnv(at.env...).WithConfig(at.config...).WithConfig("remote." + at.name + ".mirror=false")
	out, err := git.Output(limited, args...)
	if err != nil && ctx.Err() == nil && !errors.Is(err, syscall.ENOSPC) {
		err = fmt.Errorf("%w: %s: %w", state.ErrUnreachable, r.Name, err)
	}
	return out, err
}

// fetchArgs starts a git fetch that the user's configuration cannot widen.
func fetchArgs() []string {
	return []string{
		"fetch", "--quiet", "--no-tags", "--no-prune-tags", "--no-write-fetch-head", "--no-filter", "--no-auto-gc",
		"--no-write-commit-graph", "--recurse-submodules=no", "--refmap=", "--update-shallow",
	}
}

// fetch brings the mirrors up to date in one round. State is looked for in both of its homes, since a fresh clone
// cannot know which is in use. Nothing is fetched into refs/lodestar itself.
func (r *Remote) fetch(ctx context.Context, prune, code bool) error {
	if err := r.Store.Git.ClearAbandonedLocks(ctx, r.mirror("")); err != nil {
		return err
	}
	refspec := func(prefix, kind string) string { return "+" + prefix + "*:" + r.mirror(kind) + "*" }
	pruning := "--no-prune"
	if prune {
		pruning = "--prune"
	}
	args := append(fetchArgs(), pruning, "--", r.Name)
	args = append(args, refspec(state.RefPrefix, stateMirror), refspec(branchPrefix, branchMirror))
	if code {
		args = append(args, refspec(codePrefix, codeMirror))
	}
	if err := r.runFetch(ctx, args); err != nil {
		return err
	}
	r.Store.MarkFetched(r.Name)
	return nil
}

func (r *Remote) runFetch(ctx context.Context, args []string) error {
	return gitcmd.RetryFetch(ctx, func() error {
		_, err := r.run(ctx, args...)
		return err
	})
}

// Look asks the remote where some refs are, by their full names. Those that it lacks are left out.
func (r *Remote) Look(ctx context.Context, refs ...string) (map[string]gitstore.Hash, error) {
	listed, err := r.run(ctx, append([]string{"ls-remote", "--", r.Name}, refs...)...)
	found := map[string]gitstore.Hash{}
	for line := range strings.Lines(string(listed)) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if slices.Contains(refs, ref) {
			found[ref] = gitstore.Hash(commit)
		}
	}
	return found, err
}
