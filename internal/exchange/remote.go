// Package exchange shares state with a git remote, through the git program.
package exchange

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
)

// The remote's refs, and where each kind is mirrored below this clone's prefix for that remote.
const (
	branchPrefix = "refs/heads/lodestar-state/"
	codePrefix   = "refs/heads/lodestar/"

	stateMirror  = "state/"
	branchMirror = "branches/"
	codeMirror   = "code/"
)

// ErrRewound refuses to decide on a remote that has lost history.
var ErrRewound = errors.New("the remote's state was deleted or moved back")

// RefusedError reports a remote that will not take a ref.
type RefusedError struct{ Ref, Reason string }

func (e *RefusedError) Error() string {
	return fmt.Sprintf("the remote refused %s: %s", e.Ref, e.Reason)
}

// Code is how an exchange reaches the branches of plans and tasks.
type Code interface {
	// Open reports whether the state says that work goes on on a branch.
	Open(branch string) bool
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
	// unanswered counts a decision's pushes that got no answer, and alone keeps other state from riding along.
	unanswered int
	alone      bool
}

// mostUnanswered is how many pushes may go without an answer before the remote counts as unreachable.
const mostUnanswered = 3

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

// home says where the remote keeps state, and where that is mirrored.
func (r *Remote) home() (prefix, mirror string) {
	if config, err := r.Store.Settings(); err == nil && config.Sync.Branches {
		return branchPrefix, r.mirror(branchMirror)
	}
	return state.RefPrefix, r.mirror(stateMirror)
}

// seen returns the remote's state as it was last fetched or pushed.
func (r *Remote) seen() (tips, error) {
	_, mirror := r.home()
	return r.list(mirror, state.RefPrefix)
}

// lock admits one exchange of this clone at a time, so that the mirrors belong to it.
func (r *Remote) lock(ctx context.Context) (func(), error) { return r.Store.Git.Lock(ctx, "exchange") }

func (r *Remote) run(ctx context.Context, args ...string) ([]byte, error) {
	limited := ctx
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("no answer within %v", r.Timeout))
		defer cancel()
	}
	out, err := r.Git.WithConfig("remote."+r.Name+".mirror=false").Output(limited, args...)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%w: %s: %w", state.ErrUnreachable, r.Name, err)
	}
	return out, err
}

// fetch brings the mirrors up to date in one round. State is looked for in both of its homes, since a fresh clone
// cannot know which is in use. Nothing is fetched into refs/lodestar itself.
func (r *Remote) fetch(ctx context.Context, prune, code bool) error {
	args := []string{
		"fetch", "--quiet", "--no-tags", "--no-prune-tags", "--no-write-fetch-head", "--no-filter", "--no-auto-gc", "--no-write-commit-graph",
		"--recurse-submodules=no", "--refmap=", "--update-shallow", "--no-prune",
	}
	if prune {
		args[len(args)-1] = "--prune"
	}
	args = append(args, "--", r.Name, "+"+state.RefPrefix+"*:"+r.mirror(stateMirror)+"*", "+"+branchPrefix+"*:"+r.mirror(branchMirror)+"*")
	if code {
		args = append(args, "+"+codePrefix+"*:"+r.mirror(codeMirror)+"*")
	}
	_, err := r.run(ctx, args...)
	return err
}

// offer is one ref to push.
type offer struct {
	// ref is its name on the remote, and mirror the local ref that remembers it.
	ref, mirror string
	commit      gitstore.Hash
	// seen is where the remote is believed to be. If exact is set, the push succeeds only if it is there.
	seen  gitstore.Hash
	exact bool
}

// rejection says why the remote did not take a ref.
type rejection struct {
	reason string
	// stale means that the remote was not where it was believed to be, and racing that another push may be in the way.
	stale, racing bool
}

// final reports a rejection that no other clone's push explains.
func (why rejection) final() bool { return !why.stale && !why.racing }

// refused returns a *RefusedError for the first rejection that counts, or nil.
func refused(rejected map[string]rejection, counts func(string, rejection) bool) error {
	for _, ref := range slices.Sorted(maps.Keys(rejected)) {
		if counts(ref, rejected[ref]) {
			return &RefusedError{ref, rejected[ref].reason}
		}
	}
	return nil
}

// remarks returns the first line that the remote's hooks printed, ready to follow a reason.
func remarks(err error) string {
	if failed, ok := errors.AsType[*gitcmd.Error](err); ok {
		for line := range strings.Lines(failed.Stderr) {
			if text, ok := strings.CutPrefix(strings.TrimSpace(line), "remote: "); ok {
				return fmt.Sprintf(" (%.200q)", text)
			}
		}
	}
	return ""
}

// push offers refs in one round, and returns the rejections by ref. After an error, what became of them is unknown.
func (r *Remote) push(ctx context.Context, offers []offer) (map[string]rejection, error) {
	rejected := map[string]rejection{}
	for batch := range slices.Chunk(offers, gitcmd.MostRefspecs) {
		args, specs := []string{"push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no", "--signed=no"}, []string{"--", r.Name}
		for _, o := range batch {
			// A plain push also succeeds against a ref that was wiped, which would grant a task twice.
			if specs = append(specs, string(o.commit)+":"+o.ref); o.exact {
				args = append(args, "--force-with-lease="+o.ref+":"+string(o.seen))
			}
		}
		out, runErr := r.run(ctx, append(args, specs...)...)
		answers := parsePush(string(out))
		var accepted strings.Builder
		for _, o := range batch {
			answer, answered := answers[o.ref]
			switch {
			case !answered:
				return rejected, cmp.Or(runErr, fmt.Errorf("%w: %s did not answer for %s", state.ErrUnreachable, r.Name, o.ref))
			case answer != nil:
				answer.reason += remarks(runErr)
				rejected[o.ref] = *answer
			case len(batch) > fewRefs:
				fmt.Fprintf(&accepted, "update %s %s\n", o.mirror, o.commit)
			default:
				if err := r.Store.Git.SetRef(context.WithoutCancel(ctx), o.mirror, o.seen, o.commit); err != nil && !errors.Is(err, gitstore.ErrMoved) {
					return rejected, err
				}
			}
		}
		if err := r.updateRefs(ctx, accepted.String()); err != nil {
			return rejected, err
		}
	}
	return rejected, nil
}

// fewRefs is how many refs are moved one by one before a git process is cheaper.
const fewRefs = 16

func (r *Remote) updateRefs(ctx context.Context, commands string) error {
	if commands == "" {
		return nil
	}
	return gitcmd.State(r.Store.Git.CommonDir()).WithInput(commands).Run(ctx, "update-ref", "--stdin")
}

// parsePush reads git push --porcelain: nil for a ref that was taken. A ref whose answer was lost is left out.
func parsePush(out string) map[string]*rejection {
	answers := map[string]*rejection{}
	for line := range strings.Lines(out) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 3)
		if len(fields) != 3 {
			continue
		}
		_, ref, _ := strings.Cut(fields[1], ":")
		summary, reason, _ := strings.Cut(fields[2], " (")
		switch reason = strings.TrimSuffix(reason, ")"); {
		case fields[0] != "!":
			answers[ref] = nil
		case summary == "[rejected]":
			answers[ref] = &rejection{reason: reason, stale: true}
		case summary == "[remote rejected]":
			signs := []string{" lock", "failed to update ref", "old value", "already exists"}
			answers[ref] = &rejection{reason: reason, racing: slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(reason, sign) })}
		}
	}
	return answers
}
