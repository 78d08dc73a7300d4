package gitstore

import (
	"cmp"
	"iter"
	"slices"
)

// Log yields the commits that are reachable from tip and not from stop, children before parents and otherwise newest
// first. Either may be "". An error is the last thing yielded: ErrNotFound if tip or stop is not a commit, and
// ErrCorrupt if an ancestor is missing.
//
// Times never decide which commits are yielded, so equal times and skewed clocks do no harm. Commits are read as they
// are needed: for a merge, until its sides meet, and below stop about as far as tip is above it.
func (s *Store) Log(tip, stop Hash) iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		if tip == "" {
			return
		}
		shallow, err := s.shallow()
		if err != nil {
			yield(Commit{}, err)
			return
		}
		w := walk{known: map[Hash]*visit{}, read: func(h Hash) (Commit, error) {
			if h == tip || h == stop {
				return s.graftedCommit(h, shallow, ErrNotFound)
			}
			return s.graftedCommit(h, shallow, ErrCorrupt)
		}}
		err = w.run(tip, stop, func(c Commit) bool { return yield(c, nil) })
		if err != nil {
			yield(Commit{}, err)
		}
	}
}

// walk explores history breadth first, from tip and stop at once.
//
// A commit is settled when every commit that is known but unread is its ancestor. History has no cycles, so nothing
// unread can then lead to it: all its children are known, and so is whether stop reaches it.
type walk struct {
	read func(Hash) (Commit, error)
	// known holds the commits that were met and have not been yielded.
	known  map[Hash]*visit
	unread []*visit
	// wanted counts the known commits that are not hidden.
	wanted int
	met    int
}

type visit struct {
	Commit
	order             int
	parents, children []*visit
	loaded            bool
	// hidden is set once stop is known to reach the commit.
	hidden bool
	// reaches counts the unread commits among its ancestors, the last counted being mark.
	reaches int
	mark    *visit
}

func (w *walk) run(tip, stop Hash, yield func(Commit) bool) error {
	w.meet(tip)
	if stop != "" {
		w.hide(w.meet(stop))
	}
	for {
		// Reading in proportion to what is held keeps the cost of settling linear.
		for budget := 1 + len(w.known)/2; budget > 0 && len(w.unread) > 0; budget-- {
			if err := w.readNext(); err != nil {
				return err
			}
		}
		if !w.yieldSettled(yield) || w.wanted == 0 {
			return nil
		}
		if len(w.unread) == 0 {
			return ErrCorrupt // commits form a cycle, so one is stored under an id that is not its own
		}
	}
}

func (w *walk) meet(h Hash) *visit {
	v := w.known[h]
	if v == nil {
		v = &visit{Commit: Commit{Hash: h}, order: w.met}
		w.known[h] = v
		w.unread = append(w.unread, v)
		w.wanted++
		w.met++
	}
	return v
}

func (w *walk) readNext() error {
	v := w.unread[0]
	c, err := w.read(v.Hash)
	if err != nil {
		return err
	}
	c.Hash = v.Hash
	v.Commit = c
	v.loaded = true
	w.unread = w.unread[1:]
	for _, h := range c.Parents {
		parent := w.meet(h)
		if slices.Contains(v.parents, parent) {
			continue
		}
		v.parents = append(v.parents, parent)
		parent.children = append(parent.children, v)
		if v.hidden {
			w.hide(parent)
		}
	}
	return nil
}

func (w *walk) hide(v *visit) {
	todo := []*visit{v}
	for len(todo) > 0 {
		v := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if !v.hidden {
			v.hidden = true
			w.wanted--
			todo = append(todo, v.parents...)
		}
	}
}

// yieldSettled reports whether to go on.
func (w *walk) yieldSettled(yield func(Commit) bool) bool {
	w.countReach()
	isReady := func(v *visit) bool {
		return v.loaded && !v.hidden && len(v.children) == 0 && v.reaches == len(w.unread)
	}
	var ready []*visit
	for _, v := range w.known {
		if isReady(v) {
			ready = append(ready, v)
		}
	}
	for len(ready) > 0 {
		next := slices.MaxFunc(ready, compareAge)
		if !yield(next.Commit) {
			return false
		}
		isNext := func(v *visit) bool { return v == next }
		ready = slices.DeleteFunc(ready, isNext)
		delete(w.known, next.Hash)
		w.wanted--
		for _, parent := range next.parents {
			parent.children = slices.DeleteFunc(parent.children, isNext)
			if isReady(parent) {
				ready = append(ready, parent)
			}
		}
	}
	return true
}

func (w *walk) countReach() {
	for _, v := range w.known {
		v.reaches, v.mark = 0, nil
	}
	var todo []*visit
	for _, unread := range w.unread {
		todo = append(todo, unread.children...)
		for len(todo) > 0 {
			v := todo[len(todo)-1]
			todo = todo[:len(todo)-1]
			if v.mark != unread {
				v.mark = unread
				v.reaches++
				todo = append(todo, v.children...)
			}
		}
	}
}

// compareAge orders commits from old to new. Of two with the same time, the one met first counts as newer.
func compareAge(a, b *visit) int { return cmp.Or(a.Time.Compare(b.Time), b.order-a.order) }
