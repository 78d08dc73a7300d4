package exchange

import (
	"errors"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/state"
)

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
		o := offer{ref: remote + name, mirror: mirror + name, commit: ours[name], seen: seen[name]}
		o.code = local == codePrefix
		if r.isDue(ref, o) {
			offers = append(offers, o)
		}
	}
	return offers, nil
}

// isDue reports whether a local ref has news for the remote. One that cannot be pushed is noted as a trouble.
func (r *Remote) isDue(ref string, o offer) bool {
	if o.commit == o.seen || r.troubles[ref] != nil {
		return false
	}
	if branch, isCode := strings.CutPrefix(ref, branchRefs); isCode && !r.carries(branch, o) {
		return false
	}
	ahead, err := r.isAhead(ref, o.commit, o.seen)
	if err != nil {
		r.noteTrouble(ref, err)
	}
	return ahead
}

// carries reports whether a branch belongs on the remote. A forge deletes a merged one before the state knows.
func (r *Remote) carries(branch string, o offer) bool {
	if !r.Code.Open(branch) {
		return false
	}
	return o.seen != "" || !r.Code.Retired(r.Name, branch, o.commit)
}

// stateOffer returns the offer of a commit for a state ref, which holds only if the remote is where it was last seen.
// A plain push would also succeed against a ref that was wiped, and grant a task twice.
func (r *Remote) stateOffer(ref string, commit gitstore.Hash) (offer, error) {
	prefix, mirror := r.statePrefixes()
	name := strings.TrimPrefix(ref, state.RefPrefix)
	seen, err := r.Store.Tip(mirror + name)
	return offer{ref: prefix + name, mirror: mirror + name, commit: commit, seen: seen, exact: true}, err
}

// codeOffer returns the offer of a commit for a branch of a plan or a task, which holds if it is a fast-forward.
func (r *Remote) codeOffer(ref string, commit gitstore.Hash) (offer, error) {
	mirror := r.mirror(codeMirror) + strings.TrimPrefix(ref, codePrefix)
	seen, err := r.Store.Tip(mirror)
	return offer{ref: ref, mirror: mirror, commit: commit, seen: seen, code: true}, err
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
