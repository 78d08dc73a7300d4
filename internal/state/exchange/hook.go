package exchange

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
)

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
		err := r.runHook(ctx, to, updates.String())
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

// runHook runs the pre-push hook for one of the remote's URLs.
func (r *Remote) runHook(ctx context.Context, to target, updates string) error {
	if to.url != "" {
		return r.Git.PrePush(ctx, r.Name, to.url, updates)
	}
	url, err := r.Git.Line(ctx, "remote", "get-url", "--push", "--", r.Name)
	if err != nil {
		return err
	}
	return r.Git.PrePush(ctx, r.Name, url, updates)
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
