// Package lease grants, renews, expires and fences the right to work on one thing.
//
// Keep a [Slot] with each thing. A worker claims it by [Slot.Grant], passes [Slot.Fence] before each write, and ends
// with [Slot.Release]. The package takes no lock: read, change and store a slot in one atomic step, such as an Update
// of [lodestar/gitstore].
//
// It is pure: the time is an argument, and expiry is worked out on reading, so nothing has to run for a lease to
// end. Safety rests on the lease id and never on time.
package lease

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

var (
	// ErrNotHolder refuses an agent that never held the lease, or gave it up.
	ErrNotHolder = errors.New("not the holder")
	// ErrLost refuses a writer whose lease was replaced or revoked.
	ErrLost = errors.New("lease lost")
	// ErrNeedsID refuses an agent that holds the lease but also lost an earlier one, and named neither: the writer
	// may be the process that lost it. It wraps ErrLost.
	ErrNeedsID = fmt.Errorf("%w or not named", ErrLost)
)

// HeldError refuses a grant while another lease is live.
type HeldError struct{ Lease Lease }

func (e *HeldError) Error() string {
	return fmt.Sprintf("held by %s until %s", e.Lease.Agent, e.Lease.Expires.Format(time.RFC3339))
}

// Lease is one agent's right to work until a time.
type Lease struct {
	ID    string `yaml:"id"`
	Agent string `yaml:"agent"`
	// Claimed is when the lease began, and Expires the first moment at which it is no longer live.
	Claimed time.Time `yaml:"claimed"`
	Expires time.Time `yaml:"expires"`
	// TTL is the length that Extend restores.
	TTL time.Duration `yaml:"ttl"`
}

// New returns a lease that starts now. The id must be one that no other lease of its slot has had.
func New(id, agent string, now time.Time, ttl time.Duration) Lease {
	return Lease{ID: id, Agent: agent, Claimed: now, Expires: now.Add(ttl), TTL: ttl}
}

// Live reports whether l exists and has not run out.
func (l *Lease) Live(now time.Time) bool { return l != nil && now.Before(l.Expires) }

// HalfSpent reports whether at most half of the lease's length is left.
func (l *Lease) HalfSpent(now time.Time) bool { return l.Expires.Sub(now) <= l.TTL/2 }

// Extend makes the lease last for its TTL from now. It never shortens it, whatever the clock does.
func (l *Lease) Extend(now time.Time) {
	if until := now.Add(l.TTL); until.After(l.Expires) {
		l.Expires = until
	}
}

// Resize gives the lease a new length, counted from now. Unlike Extend it can shorten it.
func (l *Lease) Resize(now time.Time, ttl time.Duration) { l.TTL, l.Expires = ttl, now.Add(ttl) }

// Ended is a lease that is over.
type Ended struct {
	ID    string `yaml:"id"`
	Agent string `yaml:"agent"`
	// Lost is true if the lease was taken away, and false if its holder gave it up.
	Lost bool `yaml:"lost,omitempty"`
}

// Slot holds the lease on one thing, and as much of its history as fencing needs. The zero value is free.
type Slot struct {
	// Lease stays in place after it has run out, until it is replaced or ended.
	Lease *Lease `yaml:"lease,omitempty"`
	// Past keeps, per agent, the last lease given up and the last one lost, oldest first.
	Past []Ended `yaml:"past,omitempty"`
}

// Grant puts l in the slot. While another lease is live at l.Claimed it returns a *HeldError, even to the same
// agent, since two processes may share one identity.
func (s *Slot) Grant(l Lease) error {
	if s.Lease.Live(l.Claimed) {
		return &HeldError{Lease: *s.Lease}
	}
	s.Revoke()
	s.Lease = &l
	return nil
}

// Fence decides whether a writer holds the lease. The writer gives an agent, a lease id, or both. A lease that ran
// out still passes if nobody has replaced it. It refuses with ErrLost, ErrNeedsID or ErrNotHolder, and changes nothing.
func (s *Slot) Fence(agent, id string) error {
	switch {
	case id != "" && (s.Lease == nil || s.Lease.ID != id):
		return ErrLost
	case id != "" && (agent == "" || agent == s.Lease.Agent):
		return nil
	case id != "":
		return ErrNotHolder
	}
	holds := s.Lease != nil && s.Lease.Agent == agent
	if holds && s.lostBy(agent) {
		return ErrNeedsID
	}
	if holds {
		return nil
	}
	if last, ok := s.last(agent); ok && last.Lost {
		return ErrLost
	}
	return ErrNotHolder
}

// GaveUp reports whether the slot is free because this writer ended the latest lease itself, which makes a repeated
// release or finish harmless.
func (s *Slot) GaveUp(agent, id string) bool {
	if s.Lease != nil || len(s.Past) == 0 || agent+id == "" {
		return false
	}
	last := s.Past[len(s.Past)-1]
	if id == "" && s.lostBy(agent) {
		return false
	}
	return !last.Lost && (id == "" || id == last.ID) && (agent == "" || agent == last.Agent)
}

// Release ends the lease at its holder's wish. It does nothing to a free slot.
func (s *Slot) Release() { s.end(false) }

// Revoke takes the lease away from its holder, whom Fence then refuses with ErrLost. It does nothing to a free slot.
func (s *Slot) Revoke() { s.end(true) }

func (s *Slot) end(lost bool) {
	if s.Lease == nil {
		return
	}
	ended := Ended{ID: s.Lease.ID, Agent: s.Lease.Agent, Lost: lost}
	superseded := func(e Ended) bool { return e.Agent == ended.Agent && e.Lost == lost }
	s.Past = slices.DeleteFunc(slices.Clone(s.Past), superseded)
	s.Past = append(s.Past, ended)
	s.Lease = nil
}

func (s *Slot) last(agent string) (Ended, bool) {
	for _, e := range slices.Backward(s.Past) {
		if e.Agent == agent {
			return e, true
		}
	}
	return Ended{}, false
}

func (s *Slot) lostBy(agent string) bool {
	return slices.ContainsFunc(s.Past, func(e Ended) bool { return e.Agent == agent && e.Lost })
}
