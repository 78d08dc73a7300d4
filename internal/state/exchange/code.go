package exchange

import (
	"context"
	"fmt"
	"slices"
	"time"

	"lodestar/gitstore"
)

// CodePush moves a ref of the remote from Old to New. An empty Old says that the ref is not there.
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
			return r.cannotLook(pushErr, err)
		case there[p.Ref] == p.New:
			return nil
		case there[p.Ref] != p.Old:
			return &MovedError{Ref: p.Ref, Now: there[p.Ref]}
		case tries >= mostTries, isDeclined(pushErr):
			return pushErr
		}
	}
}

// DeleteCode deletes refs in one push, each only if it is still at the given commit. It returns those that are gone,
// also with an error.
func (r *Remote) DeleteCode(ctx context.Context, at map[string]gitstore.Hash) (gone []string, err error) {
	refs := tips(at).names()
	var offers []offer
	for _, ref := range refs {
		offers = append(offers, offer{ref: ref, seen: at[ref], exact: true, code: true})
	}
	pushErr := r.push(ctx, offers...)
	if pushErr == nil {
		return refs, nil
	}
	there, err := r.Look(ctx, refs...)
	if err != nil {
		return nil, pushErr
	}
	gone = slices.DeleteFunc(refs, func(ref string) bool { return there[ref] != "" })
	if len(there) == 0 {
		return gone, nil
	}
	return gone, pushErr
}
