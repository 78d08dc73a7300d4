package exchange

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/state"
)

// offer is one ref to push.
type offer struct {
	// ref is its name on the remote, and mirror the local ref that remembers it, if one does.
	ref, mirror string
	// commit is empty to delete the ref.
	commit gitstore.Hash
	// seen is where the remote is believed to be. If exact is set, the push succeeds only if it is there.
	seen  gitstore.Hash
	exact bool
	// code is set for what the user's pre-push hook has a say in.
	code bool
}

// errNoAtomic means that the remote cannot take several refs as one. Nothing was pushed.
var errNoAtomic = errors.New("the remote does not support atomic pushes")

// push offers refs, each of which the remote may take or leave. It returns a *RefusedError for the first that was
// left. After any other error, what became of them is unknown.
func (r *Remote) push(ctx context.Context, offers ...offer) error {
	var refusal error
	for batch := range slices.Chunk(offers, gitcmd.MostRefspecs) {
		err := r.pushOnce(ctx, batch)
		if err != nil && !isRefusal(err) {
			return err
		}
		if refusal == nil {
			refusal = err
		}
	}
	return refusal
}

// pushAtomically is push for refs that the remote must take all or none of.
func (r *Remote) pushAtomically(ctx context.Context, offers []offer) error {
	err := r.pushOnce(ctx, offers, "--atomic")
	if lacksAtomic(err) {
		return errNoAtomic
	}
	return err
}

// lacksAtomic reports whether git gave up on --atomic. It does so before it sends anything, and names the option in
// whatever language it speaks.
func lacksAtomic(err error) bool {
	failed, ok := errors.AsType[*gitcmd.Error](err)
	return ok && strings.Contains(failed.Stderr, "--atomic")
}

// pushOnce runs one git push to the place that decides, and notes what that took.
func (r *Remote) pushOnce(ctx context.Context, offers []offer, options ...string) error {
	if err := r.vet(ctx, offers); err != nil {
		return err
	}
	targets, err := r.pushTargets(ctx)
	if err != nil {
		return err
	}
	out, reached, runErr := r.runTraced(ctx, targets[0], pushArgs(targets[0], offers, options...))
	answers := parsePush(string(out))
	var taken, left []offer
	for _, o := range offers {
		answer, answered := answers[o.ref]
		if reached && !answered && !lacksAtomic(runErr) {
			r.answerLost = true
		}
		switch {
		case !answered && runErr != nil:
			return runErr
		case !answered:
			return fmt.Errorf("%w: %s did not answer for %s", state.ErrUnreachable, r.Name, o.ref)
		case !answer.taken:
			left = append(left, o)
		case o.commit != o.seen:
			taken = append(taken, o)
		}
	}
	if err := r.noteTaken(context.WithoutCancel(ctx), taken); err != nil {
		return err
	}
	r.copyTo(ctx, targets[1:], taken)
	r.tellFormerHome(ctx, taken)
	if len(left) > 0 {
		return refusalOf(left, answers, runErr)
	}
	return nil
}

// runTraced is runAt that also tells whether the target was reached. Git's exit code does not, but its trace of packets
// stays empty until the other side has spoken.
func (r *Remote) runTraced(ctx context.Context, at target, args []string) (out []byte, reached bool, err error) {
	trace, err := os.CreateTemp("", "lodestar-packets-")
	if err != nil {
		out, err = r.runAt(ctx, at, args...)
		return out, true, err
	}
	_ = trace.Close() // git opens it by its name
	defer func() { _ = os.Remove(trace.Name()) }()
	at.env = []string{"GIT_TRACE_PACKET=" + trace.Name()}
	out, err = r.runAt(ctx, at, args...)
	info, statErr := os.Stat(trace.Name())
	return out, statErr != nil || info.Size() > 0, err
}

// pushArgs returns a git push of the offers that the user's configuration cannot widen. It runs no hook: see vet.
func pushArgs(to target, offers []offer, options ...string) []string {
	args := []string{"push", "--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--signed=no"}
	args = append(args, options...)
	for _, o := range offers {
		if o.exact {
			args = append(args, "--force-with-lease="+o.ref+":"+string(o.seen))
		}
	}
	args = append(args, "--", to.name)
	for _, o := range offers {
		args = append(args, string(o.commit)+":"+o.ref)
	}
	return args
}

// fewRefs is how many refs are moved one by one before a git process is cheaper.
const fewRefs = 16

// noteTaken moves the mirrors of the offers that the remote took, and reports them.
func (r *Remote) noteTaken(ctx context.Context, taken []offer) error {
	var commands strings.Builder
	for _, o := range taken {
		if o.mirror == "" {
			continue
		}
		r.Report.Pushed = append(r.Report.Pushed, Moved{Ref: o.ref, From: o.seen, To: o.commit})
		if len(taken) > fewRefs {
			fmt.Fprintf(&commands, "update %s %s\n", o.mirror, o.commit)
			continue
		}
		err := r.Store.Git.SetRef(ctx, o.mirror, o.seen, o.commit)
		if err != nil && !errors.Is(err, gitstore.ErrMoved) {
			return err
		}
	}
	if commands.Len() == 0 {
		return nil
	}
	return gitcmd.State(r.Store.Git.CommonDir()).WithInput(commands.String()).Run(ctx, "update-ref", "--stdin")
}

// tellFormerHome copies settings that were just pushed to where the remote kept state before sync.branches changed. A
// clone that still decides there does not fetch while it wins, and learns of the change by losing.
func (r *Remote) tellFormerHome(ctx context.Context, taken []offer) {
	name := strings.TrimPrefix(state.ConfigRef, state.RefPrefix)
	home, _ := r.statePrefixes()
	pushed := indexOf(taken, home+name)
	if pushed < 0 {
		return
	}
	former := offer{ref: branchPrefix + name, mirror: r.mirror(branchMirror) + name, commit: taken[pushed].commit}
	if home == branchPrefix {
		former.ref, former.mirror = state.ConfigRef, r.mirror(stateMirror)+name
	}
	former.seen, _ = r.Store.Tip(former.mirror)
	if former.seen != "" && former.seen != former.commit {
		_ = r.push(ctx, former) // a remote that refuses this refuses decisions there too
	}
}

// answer is what became of one ref in a push.
type answer struct {
	taken  bool
	reason string
}

// parsePush reads git push --porcelain. A ref whose answer was lost is left out.
func parsePush(out string) map[string]answer {
	answers := map[string]answer{}
	for line := range strings.Lines(out) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 3)
		if len(fields) != 3 {
			continue
		}
		_, ref, _ := strings.Cut(fields[1], ":")
		summary, reason, _ := strings.Cut(fields[2], " (")
		switch {
		case fields[0] != "!":
			answers[ref] = answer{taken: true}
		case summary == "[rejected]", summary == "[remote rejected]":
			answers[ref] = answer{reason: strings.TrimSuffix(reason, ")")}
		}
	}
	return answers
}
