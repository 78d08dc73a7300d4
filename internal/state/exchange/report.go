package exchange

import (
	"fmt"

	"lodestar/gitstore"
	"lodestar/internal/state"
)

// Report says what an exchange did.
type Report struct {
	Pulled, Pushed []Moved
	Overruled      []Overruled
	// Warnings tell of what failed without changing the outcome.
	Warnings []string
}

// Moved is a ref that moved.
type Moved struct {
	Ref      string
	From, To gitstore.Hash
	// Merged is true if two histories were joined.
	Merged bool
}

// Overruled is a change that lost to another clone's.
type Overruled struct {
	Ref string
	state.Overruling
}

// RefErrors returns why refs could not be exchanged, by name. The other refs were.
func (r *Remote) RefErrors() map[string]error { return r.troubles }

func (r *Remote) noteTrouble(ref string, err error) {
	if r.troubles == nil {
		r.troubles = map[string]error{}
	}
	r.troubles[ref] = err
}

func (r *Remote) warn(message string, args ...any) {
	r.Report.Warnings = append(r.Report.Warnings, fmt.Sprintf(message, args...))
}
