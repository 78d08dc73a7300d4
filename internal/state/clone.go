package state

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lodestar/internal/randid"
	"lodestar/internal/settings"
	"lodestar/lease"
	"lodestar/plan"
)

// cloneTagLength is the length of the start of a lease's id that tells which clone granted it.
const cloneTagLength = 5

func (s *Store) tagFile() string { return filepath.Join(s.Git.LocalDir(), "clone") }

// ownTag returns this clone's tag, or "" if it has granted no lease yet.
func (s *Store) ownTag() string {
	if s.tag == "" {
		data, _ := os.ReadFile(s.tagFile())
		if len(data) == cloneTagLength && plan.CheckID(string(data)) == nil {
			s.tag = string(data)
		}
	}
	return s.tag
}

// NewLeaseID returns a random id that starts with this clone's tag.
func (s *Store) NewLeaseID() (string, error) {
	tag, err := s.CloneTag()
	return tag + randid.New(7), err
}

// CloneTag returns the letter and four random characters that tell this clone from others, making them if need be.
func (s *Store) CloneTag() (string, error) {
	if tag := s.ownTag(); tag != "" {
		return tag, nil
	}
	unlock, err := s.Git.Lock(context.Background(), "clone")
	if err != nil {
		return "", err
	}
	defer unlock()
	if tag := s.ownTag(); tag != "" { // another process made it meanwhile
		return tag, nil
	}
	s.tag = "L" + randid.New(cloneTagLength-1)
	if err := writeLocal(s.tagFile(), []byte(s.tag)); err != nil {
		return "", err
	}
	return s.tag, nil
}

// Foreign reports whether another clone granted a lease.
func (p *Plan) Foreign(leaseID string) bool {
	tag := p.store.ownTag()
	return tag == "" || !strings.HasPrefix(leaseID, tag)
}

// FreeAt returns when a lease can be taken over. In shared mode another clone's is respected a while longer, since
// that clone's clock may be behind.
func (p *Plan) FreeAt(l *lease.Lease) time.Time {
	if config, err := p.store.Settings(); err == nil && config.Sync.Mode == settings.Shared && p.Foreign(l.ID) {
		return l.Expires.Add(*config.Lease.Skew)
	}
	return l.Expires
}

func (p *Plan) live(l *lease.Lease) bool { return p.now.Before(p.FreeAt(l)) }
