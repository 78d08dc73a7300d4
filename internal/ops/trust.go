package ops

import (
	"path/filepath"

	"lodestar/internal/trust"
)

// TrustList returns the commands that a person has approved in this clone.
func (c *Call) TrustList() trust.List {
	return trust.List{Dir: filepath.Join(c.State.Git.LocalDir(), "trust")}
}

// RequireTrust refuses a stored command that nobody here has approved. The way out is for a person, so it is not
// offered as a next command.
func (c *Call) RequireTrust(source, command string) error {
	if c.TrustList().Has(command) {
		return nil
	}
	return Refuse(Untrusted, "%s holds a command that is not trusted in this clone: "+
		"a person can read and approve it with lodestar trust", source)
}
