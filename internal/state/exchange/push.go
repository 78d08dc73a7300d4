package exchange

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/state"
)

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

// hookOutput returns the first line that the remote's hooks printed, ready to follow a reason.
func hookOutput(err error) string {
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
		out, runErr := r.run(ctx, r.pushArgs(batch)...)
		answers := parsePush(string(out))
		var accepted strings.Builder
		for _, o := range batch {
			answer, answered := answers[o.ref]
			switch {
			case !answered && runErr != nil:
				return rejected, runErr
			case !answered:
				return rejected, fmt.Errorf("%w: %s did not answer for %s", state.ErrUnreachable, r.Name, o.ref)
			case answer != nil:
				answer.reason += hookOutput(runErr)
				rejected[o.ref] = *answer
			case len(batch) > fewRefs:
				fmt.Fprintf(&accepted, "update %s %s\n", o.mirror, o.commit)
			default:
				err := r.Store.Git.SetRef(context.WithoutCancel(ctx), o.mirror, o.seen, o.commit)
				if err != nil && !errors.Is(err, gitstore.ErrMoved) {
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

// pushArgs returns a git push of the offers that the user's configuration cannot widen.
func (r *Remote) pushArgs(offers []offer) []string {
	args := []string{"push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no", "--signed=no"}
	for _, o := range offers {
		// A plain push also succeeds against a ref that was wiped, which would grant a task twice.
		if o.exact {
			args = append(args, "--force-with-lease="+o.ref+":"+string(o.seen))
		}
	}
	args = append(args, "--", r.Name)
	for _, o := range offers {
		args = append(args, string(o.commit)+":"+o.ref)
	}
	return args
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
		reason = strings.TrimSuffix(reason, ")")
		switch {
		case fields[0] != "!":
			answers[ref] = nil
		case summary == "[rejected]":
			answers[ref] = &rejection{reason: reason, stale: true}
		case summary == "[remote rejected]":
			signs := []string{" lock", "failed to update ref", "old value", "already exists"}
			racing := slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(reason, sign) })
			answers[ref] = &rejection{reason: reason, racing: racing}
		}
	}
	return answers
}

// ErrDiverged keeps a ref from being pushed before the remote's changes to it are merged.
var ErrDiverged = errors.New("the remote has changes that are not merged here: sync without --push")

// outgoing lists the refs that are ahead of the remote, code first.
func (r *Remote) outgoing(code bool) (offers []offer, err error) {
	if code {
		offers, err = r.ahead(codePrefix, codePrefix, r.mirror(codeMirror))
		if err != nil {
			return nil, err
		}
	}
	prefix, mirror := r.statePrefixes()
	more, err := r.ahead(state.RefPrefix, prefix, mirror)
	return append(offers, more...), err
}

// ahead returns an offer for each ref below the local prefix that is ahead of its mirror.
func (r *Remote) ahead(local, remote, mirror string) ([]offer, error) {
	ours, err := r.list(local, "")
	if err != nil {
		return nil, err
	}
	seen, err := r.list(mirror, "")
	if err != nil {
		return nil, err
	}
	var offers []offer
	for _, name := range ours.names() {
		ref := local + name
		if ours[name] == seen[name] || r.troubles[ref] != nil {
			continue
		}
		if local == codePrefix && !r.Code.Open(strings.TrimPrefix(ref, "refs/heads/")) {
			continue
		}
		ahead, err := r.isAhead(ref, ours[name], seen[name])
		if err != nil {
			r.noteTrouble(ref, err)
		}
		if ahead {
			o := offer{ref: remote + name, mirror: mirror + name, commit: ours[name], seen: seen[name]}
			offers = append(offers, o)
		}
	}
	return offers, nil
}

// isAhead reports whether our commit of a ref descends from the one seen on the remote. It fails if neither descends
// from the other.
func (r *Remote) isAhead(ref string, ours, seen gitstore.Hash) (bool, error) {
	if ours == "" {
		return false, &state.DamagedError{Ref: ref, Err: errors.New("it names no commit")}
	}
	ahead, err := r.Store.Contains(ours, seen)
	if err != nil {
		return false, &state.DamagedError{Ref: ref, Err: err}
	}
	if ahead {
		return true, nil
	}
	// If this history cannot be read, the sync that ErrDiverged asks for says why.
	behind, err := r.Store.Contains(seen, ours)
	if err != nil || !behind {
		return false, ErrDiverged
	}
	return false, nil
}

// pushInOrder pushes code, and then the state that names it.
func (r *Remote) pushInOrder(ctx context.Context, offers []offer) (map[string]rejection, error) {
	split := 0
	for split < len(offers) && strings.HasPrefix(offers[split].ref, codePrefix) {
		split++
	}
	for _, round := range [][]offer{offers[:split], offers[split:]} {
		rejected, err := r.push(ctx, round)
		for _, o := range round {
			if _, refused := rejected[o.ref]; !refused && err == nil {
				r.Report.Pushed = append(r.Report.Pushed, Moved{Ref: o.ref, From: o.seen, To: o.commit})
			}
		}
		if err != nil || len(rejected) > 0 {
			return rejected, err
		}
	}
	return nil, nil
}

// RefusedError reports a remote that will not take a ref.
type RefusedError struct{ Ref, Reason string }

func (e *RefusedError) Error() string {
	return fmt.Sprintf("the remote refused %s: %s", e.Ref, e.Reason)
}
