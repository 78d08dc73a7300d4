package state

import (
	"context"
	"errors"
	"slices"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/state/record"
)

// QuestionKind is the kind of handoff that holds a question for a person.
const QuestionKind = "question"

// claim is one lease that has ended.
type claim struct {
	// task is the task's uid, which stays when its id changes.
	task         string
	began, ended time.Time
	// asked is set if the lease ended with a question for a person.
	asked bool
}

// claimHistory is the claims in all commits up to tip, by the ids of their leases.
type claimHistory struct {
	tip    string
	claims map[string]claim
}

func (s *Store) claimsCache(plan string) string { return s.cachePath("claims-1", plan) }

// claimsOf returns every claim that a plan has had, and reports whether the local cache had them all. It walks only
// the commits that the cache lacks. With an error come the claims that could be read.
func (s *Store) claimsOf(ctx context.Context, ref PlanRef) (history claimHistory, cached bool, err error) {
	cache := readCache(s.claimsCache(ref.ID))
	cache.claimHistory(&history)
	if !cache.readAll() {
		history = claimHistory{claims: map[string]claim{}}
	}
	if history.tip == string(ref.Tip) {
		return history, true, nil
	}
	walk := claimWalk{store: &Store{Git: s.Git.Bulk(), Now: s.Now}, ref: ref, claims: history.claims}
	defer walk.store.Git.Close() //nolint:errcheck // it was only read
	reached, err := walk.downTo(ctx, gitstore.Hash(history.tip))
	if !reached && history.tip != "" { // the cache is of another history
		clear(history.claims)
		_, err = walk.downTo(ctx, "")
	}
	history.tip = string(ref.Tip)
	return history, false, damagedRef(PlanPrefix+ref.ID, err)
}

// cacheClaims brings the caches of the plans' claims up to date.
func (s *Store) cacheClaims(ctx context.Context) error {
	refs, err := s.PlanRefs()
	if err != nil {
		return err
	}
	for _, ref := range refs {
		history, cached, err := s.claimsOf(ctx, ref)
		if cached || err != nil { // readers report a damaged plan
			continue
		}
		out := writer(96 * len(history.claims))
		out.claimHistory(&history)
		writeCache(s.claimsCache(ref.ID), out)
	}
	return nil
}

func (c *codec) claimHistory(h *claimHistory) {
	move := func(lease *string, one *claim) {
		c.texts(lease, &one.task)
		c.time(&one.began)
		c.time(&one.ended)
		c.flags(&one.asked)
	}
	c.texts(&h.tip)
	n := c.length(len(h.claims))
	if !c.reading {
		for lease, one := range h.claims {
			move(&lease, &one)
		}
		return
	}
	h.claims = make(map[string]claim, n)
	var lease string
	var one claim
	for range n {
		move(&lease, &one)
		h.claims[lease] = one
	}
}

// claimWalk finds claims by comparing the leases in each commit's index with those of its parents.
type claimWalk struct {
	store  *Store
	ref    PlanRef
	claims map[string]claim
	// parents holds the commits that were read as parents, until the walk comes to them.
	parents map[gitstore.Hash]*leasesAt
	// index is large, and so is used again for each commit.
	index summary
}

// leasesAt is a commit's tree with its leases.
type leasesAt struct {
	*tree
	leases []TaskLease
}

func (l *leasesAt) holds(id string) bool {
	return slices.ContainsFunc(l.leases, func(held TaskLease) bool { return held.Lease.ID == id })
}

// downTo notes the claims of the commits above stop, and reports whether stop is among the tip's ancestors.
func (w *claimWalk) downTo(ctx context.Context, stop gitstore.Hash) (reached bool, err error) {
	w.parents = map[gitstore.Hash]*leasesAt{}
	for commit, err := range w.store.Git.Log(w.ref.Tip, stop) {
		if err != nil {
			return reached, err
		}
		if err := ctx.Err(); err != nil {
			return reached, err
		}
		reached = reached || slices.Contains(commit.Parents, stop)
		// Damage in the past may have been repaired since, so such a commit is passed over.
		err := w.note(commit)
		if _, damaged := errors.AsType[*DamagedError](err); err != nil && !damaged {
			return reached, err
		}
	}
	return reached, nil
}

func (w *claimWalk) note(commit gitstore.Commit) error {
	after, err := w.read(commit.Hash)
	delete(w.parents, commit.Hash)
	if err != nil {
		return err
	}
	for _, parent := range commit.Parents {
		before, err := w.read(parent)
		if err != nil {
			return err
		}
		for _, held := range before.leases {
			if after.holds(held.Lease.ID) {
				continue
			}
			if err := w.noteEnd(commit, held, before, after); err != nil {
				return err
			}
		}
	}
	return nil
}

// noteEnd records a lease that one commit has and its child lacks.
func (w *claimWalk) noteEnd(commit gitstore.Commit, held TaskLease, before, after *leasesAt) error {
	ended := commit.Time
	// Nobody is known to work under a lease that has run out, unless its holder goes on to finish the task.
	if held.Lease.Expires.Before(ended) && ParseEvent(commit.Message).Op != "task.done" {
		ended = held.Lease.Expires
	}
	// A commit that joins two histories ends again what one of them has ended.
	if known, ok := w.claims[held.Lease.ID]; ok && !known.ended.After(ended) {
		return nil
	}
	uid, err := before.taskUID(held.Task)
	if err != nil {
		return err
	}
	questions := subjectDir(handoffsDir, held.Task) + "/" + QuestionKind
	askedBefore, errBefore := before.Hash(questions)
	askedAfter, errAfter := after.Hash(questions)
	w.claims[held.Lease.ID] = claim{task: uid, began: held.Lease.Claimed, ended: ended, asked: askedBefore != askedAfter}
	return damagedRef(before.ref, errors.Join(errBefore, errAfter))
}

func (w *claimWalk) read(commit gitstore.Hash) (*leasesAt, error) {
	if known := w.parents[commit]; known != nil {
		return known, nil
	}
	snapshot, err := w.store.Git.At(commit)
	if err != nil {
		return nil, err
	}
	t := &tree{Snapshot: snapshot, ref: PlanPrefix + w.ref.ID}
	data, err := t.read(summaryFile)
	if err != nil {
		return nil, err
	}
	if !w.index.decode(data) {
		return nil, t.damaged(summaryFile, errBadIndex)
	}
	w.parents[commit] = &leasesAt{t, w.index.leases}
	return w.parents[commit], nil
}

// taskUID returns a task's uid, much sooner than decoding its record would.
func (t *tree) taskUID(id string) (string, error) {
	data, err := t.read(taskPath(id))
	if err != nil {
		return "", err
	}
	scalars, err := record.AppendScalars(nil, data)
	if err != nil {
		return "", t.damaged(taskPath(id), err)
	}
	for _, s := range scalars {
		if s.Top == "uid" {
			return s.Value, nil
		}
	}
	return id, nil
}
