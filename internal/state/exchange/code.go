package exchange

import (
	"context"
	"fmt"
	"time"

	"lodestar/gitstore"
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
