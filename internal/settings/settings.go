// Package settings defines the project settings, which every clone shares.
package settings

import (
	"cmp"
	"time"
)

// UnblockOn says which status of a dependency lets its dependents start.
type UnblockOn string

// The values of unblock_on.
const (
	OnVerified UnblockOn = "verified"
	OnDone     UnblockOn = "done"
)

// Settings holds what was set. Effective fills in the rest.
type Settings struct {
	// Target is the branch that plans merge into; empty means the repository's default branch.
	Target    string    `yaml:"target,omitempty"`
	UnblockOn UnblockOn `yaml:"unblock_on,omitempty"`
	Lease     Lease     `yaml:"lease,omitempty"`
}

// Lease holds the settings of leases.
type Lease struct {
	TTL time.Duration `yaml:"ttl,omitempty"`
}

// Effective returns s with a default for everything that was not set.
func (s Settings) Effective() Settings {
	s.UnblockOn = cmp.Or(s.UnblockOn, OnVerified)
	s.Lease.TTL = cmp.Or(s.Lease.TTL, 15*time.Minute)
	return s
}
