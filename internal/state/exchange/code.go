package exchange

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
)

// CodePush moves a ref of the remote from Old to New. An empty Old says that the ref is not there, and an empty New
// deletes it.
type CodePush struct {
	// Ref is a full name.
	Ref      string
	Old, New gitstore.Hash
}

// MovedError means that the remote's Ref is not where a push expected it. Now is its commit, which may not have been
// fetched, or empty if it is gone.
type MovedError struct {
	Ref string
	Now gitstore.Hash
}

func (e *MovedError) Error() string { return fmt.Sprintf("%s has moved on the remote", e.Ref) }

// PushCode pushes code by compare-and-swap, if the user's pre-push hook agrees. It fails with a *MovedError if another
// push came first, and with a *RefusedError if the push is not allowed.
func (r *Remote) PushCode(ctx context.Context, p CodePush) error {
	o := offer{ref: p.Ref, commit: p.New, seen: p.Old, exact: true, code: true}
	for tries := 1; ; tries++ {
		began := time.Now()
		pushErr := r.push(ctx, o)
		if !isUnsettled(pushErr) {
			return pushErr
		}
		if err := pause(ctx, tries-1, pushTime(began, pushErr)); err != nil {
			return err
		}
		there, err := r.Look(ctx, p.Ref)
		switch {
		case err != nil:
			return cannotLook(pushErr, err)
		case there[p.Ref] == p.New:
			return nil
		case there[p.Ref] != p.Old:
			return &MovedError{Ref: p.Ref, Now: there[p.Ref]}
		case tries >= mostTries, isDeclined(pushErr):
			return pushErr
		}
	}
}

// vet shows the code among the offers to the user's pre-push hook, which may upload large files or look for secrets.
// The hook runs before git push and not in it. So it sees no state, has no timeout, and is not run again for the same
// code after a lost race.
func (r *Remote) vet(ctx context.Context, offers []offer) error {
	code := slices.DeleteFunc(slices.Clone(offers), func(o offer) bool {
		return !o.code || o.commit == o.seen || slices.Contains(r.vetted, o)
	})
	if len(code) == 0 {
		return nil
	}
	var updates strings.Builder
	for _, o := range code {
		updates.WriteString(r.hookLine(o))
	}
	targets, err := r.pushTargets(ctx)
	if err != nil {
		return err
	}
	for i, to := range targets {
		err := r.Git.WithConfig(to.config...).PrePush(ctx, to.name, updates.String())
		refused, byHook := errors.AsType[*gitcmd.HookError](err)
		switch {
		case err != nil && i > 0:
			r.targets[i].barred = err
		case byHook:
			return &RefusedError{Ref: code[0].ref, Reason: lastWords(refused.Output), ByHook: true, OtherCause: true}
		case err != nil:
			return err
		}
	}
	r.vetted = append(r.vetted, code...)
	return nil
}

// hookLine describes an offer as githooks(5) has it for pre-push.
func (r *Remote) hookLine(o offer) string {
	none := gitstore.Hash(strings.Repeat("0", len(cmp.Or(o.commit, o.seen))))
	source := cmp.Or(string(o.commit), "(delete)")
	if tip, err := r.Store.Tip(o.ref); err == nil && tip != "" && tip == o.commit {
		source = o.ref
	}
	return fmt.Sprintf("%s %s %s %s\n", source, cmp.Or(o.commit, none), o.ref, cmp.Or(o.seen, none))
}

// lastWords quotes the end of a hook's output, where its verdict is.
func lastWords(output string) string {
	const most = 600
	text := []rune(strings.Join(strings.Fields(output), " "))
	if len(text) == 0 {
		return "it gave no reason"
	}
	return fmt.Sprintf("%q", string(text[max(0, len(text)-most):]))
}
