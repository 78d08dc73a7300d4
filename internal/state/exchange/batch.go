package exchange

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/state"
)

// batch is the decisions that one push carries, each made on top of the one before.
type batch struct {
	remote *Remote
	// ref is the local name of the state ref, and tip the last commit that was made for it.
	ref string
	tip gitstore.Hash
	// changes counts the requests that made a commit.
	changes  int
	requests []*request
	// verdicts holds what each request is told if the state that it was decided on turns out to be the latest.
	verdicts map[*request]error
	// moves are the branches that may move only together with the state. named is code that the state refers to, which
	// does no harm if it arrives alone.
	moves, named []offer
	// parcels go along unless they are refused, and parcelRefusal then says why.
	parcels       []offer
	parcelRefusal error
	// inDoubt is set once a push of the state got no answer. It may yet arrive, so its side refs must stay.
	inDoubt bool
}

func (r *Remote) newBatch(ref string) (*batch, error) {
	tip, err := r.Store.Tip(ref)
	return &batch{remote: r, ref: ref, tip: tip, verdicts: map[*request]error{}}, err
}

func (b *batch) decide(requests []*request) {
	for _, req := range requests {
		b.requests = append(b.requests, req)
		b.verdicts[req] = b.add(req)
	}
}

// add decides one request. After an error the batch is as it was.
func (b *batch) add(req *request) error {
	if req.ctx.Err() != nil {
		return context.Cause(req.ctx)
	}
	if err := b.remote.troubles[b.ref]; err != nil {
		return err
	}
	decision, err := b.ask(req)
	if err != nil || decision.Commit == b.tip {
		return err
	}
	next := *b
	next.moves, next.named, next.parcels = slices.Clone(b.moves), slices.Clone(b.named), slices.Clone(b.parcels)
	for _, move := range decision.Moves {
		if err := next.addMove(move); err != nil {
			return err
		}
	}
	for _, branch := range decision.Branches {
		if err := next.addNamed(branchRefs + branch); err != nil {
			return err
		}
	}
	for _, parcel := range decision.Parcels {
		if err := next.addParcel(parcel); err != nil {
			return err
		}
	}
	next.tip = decision.Commit
	next.changes++
	*b = next
	return nil
}

// ask has a request decided on what the batch holds so far.
func (b *batch) ask(req *request) (state.Decision, error) {
	req.store.Refresh() // another caller's fetch may have changed the settings
	req.store.PendingTips = map[string]gitstore.Hash{}
	defer func() { req.store.PendingTips = nil }()
	for _, o := range b.moves {
		req.store.PendingTips[branchOf(o)] = o.commit
	}
	return req.decide(b.tip)
}

func (b *batch) addParcel(parcel state.Parcel) error {
	o, err := b.remote.codeOffer(parcel.Ref, parcel.Commit)
	if err != nil {
		return err
	}
	b.parcels = slices.DeleteFunc(b.parcels, func(earlier offer) bool { return earlier.ref == o.ref })
	if o.commit != o.seen {
		b.parcels = append(b.parcels, o)
	}
	return nil
}

// addMove adds a move that begins where its branch is, or where the batch leaves it so far.
func (b *batch) addMove(move state.BranchMove) error {
	ref := branchRefs + move.Branch
	if !strings.HasPrefix(ref, codePrefix) || move.New == "" {
		return fmt.Errorf("a decision cannot move %s to %q", move.Branch, move.New)
	}
	if indexOf(b.moves, ref) < 0 {
		o, err := b.remote.branchOffer(ref)
		if err != nil {
			return err
		}
		b.moves = append(b.moves, o)
		b.named = slices.DeleteFunc(b.named, func(o offer) bool { return o.ref == ref })
	}
	o := &b.moves[indexOf(b.moves, ref)]
	if o.commit != move.Old {
		return &state.BranchMovedError{Branch: move.Branch}
	}
	o.commit = move.New
	return nil
}

// addNamed adds a branch of a plan or a task, if it has commits that the remote lacks.
func (b *batch) addNamed(ref string) error {
	if !strings.HasPrefix(ref, codePrefix) || indexOf(b.moves, ref) >= 0 || indexOf(b.named, ref) >= 0 {
		return nil
	}
	o, err := b.remote.branchOffer(ref)
	if err != nil || o.commit == "" {
		return err
	}
	if b.remote.isDue(ref, o) {
		b.named = append(b.named, o)
	}
	return b.remote.troubles[ref]
}

// branchOffer returns the offer of a local branch, once that holds all that the remote is known to have on it.
func (r *Remote) branchOffer(ref string) (offer, error) {
	o, err := r.codeOffer(ref, "")
	if err != nil {
		return o, err
	}
	if err := r.pullBranch(ref, o.seen); err != nil {
		return o, err
	}
	if err := r.troubles[ref]; err != nil {
		return o, err
	}
	o.commit, err = r.Store.Tip(ref)
	return o, err
}

func indexOf(offers []offer, ref string) int {
	return slices.IndexFunc(offers, func(o offer) bool { return o.ref == ref })
}

func branchOf(o offer) string { return strings.TrimPrefix(o.ref, branchRefs) }
