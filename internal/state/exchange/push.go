package exchange

import (
	"cmp"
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
			specs = append(specs, string(o.commit)+":"+o.ref)
			if o.exact {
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
		reason = strings.TrimSuffix(reason, ")")
		switch {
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
	prefix, mirror := r.home()
	more, err := r.ahead(state.RefPrefix, prefix, mirror)
	return append(offers, more...), err
}

func (r *Remote) ahead(local, remote, mirror string) (offers []offer, err error) {
	ours, err := r.list(local, "")
	if err != nil {
		return nil, err
	}
	seen, err := r.list(mirror, "")
	for _, name := range ours.names() {
		ref := local + name
		if ours[name] == seen[name] || r.troubles[ref] != nil || local == codePrefix && !r.Code.Open(strings.TrimPrefix(ref, "refs/heads/")) {
			continue
		}
		if ours[name] == "" {
			r.trouble(ref, &state.DamagedError{Ref: ref, Err: errors.New("it names no commit")})
		} else if ahead, err := r.Store.Contains(ours[name], seen[name]); err != nil {
			r.trouble(ref, &state.DamagedError{Ref: ref, Err: err})
		} else if ahead {
			offers = append(offers, offer{ref: remote + name, mirror: mirror + name, commit: ours[name], seen: seen[name]})
		} else if behind, _ := r.Store.Contains(seen[name], ours[name]); !behind {
			r.trouble(ref, ErrDiverged)
		}
	}
	return offers, err
}

// deliver pushes code, and then the state that names it.
func (r *Remote) deliver(ctx context.Context, offers []offer) (map[string]rejection, error) {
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
