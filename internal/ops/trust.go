package ops

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lodestar/internal/trust"
)

func (c *call) trustList() trust.List {
	return trust.List{Dir: filepath.Join(c.state.Git.LocalDir(), "trust")}
}

// requireTrust refuses a stored command that nobody here has approved. The way out is for a person, so it is not
// offered as a next command.
func (c *call) requireTrust(source, command string) error {
	if c.trustList().Has(command) {
		return nil
	}
	return refuse(Untrusted, "%s holds a command that is not trusted in this clone: a person can read and approve it with lodestar trust", source)
}

// TrustRequest approves stored commands.
type TrustRequest struct {
	Hashes []string `json:"hashes,omitempty" flag:"hash" jsonschema:"approve the command with this hash"`
}

// StoredCommand is a command that the state holds.
type StoredCommand struct {
	Source  string `json:"source"`
	Command string `json:"command"`
	Hash    string `json:"hash"`
	Trusted bool   `json:"trusted"`
}

// TrustResult lists the stored commands.
type TrustResult struct {
	Commands []StoredCommand `json:"commands"`
}

// Trust shows and approves the commands that the state holds.
var Trust = Op[TrustRequest, TrustResult]{Info{
	Name: "trust", Effect: Writes, Summary: "Show and approve the commands that the state holds",
	Explain: `State can come from a remote, so a command in it runs only once it was written or approved in this clone.
Approving is a person's decision: on a terminal this asks about each command, and CI pins one with --hash.`,
}, runTrust}

func runTrust(c *call, req TrustRequest) (res TrustResult, err error) {
	config, err := c.open()
	if err != nil {
		return res, err
	}
	res.Commands = []StoredCommand{}
	inFlows, err := c.flowCommands()
	if err != nil {
		return res, err
	}
	for _, command := range append(config.Commands(), inFlows...) {
		res.Commands = append(res.Commands, StoredCommand{Source: command.Source, Command: command.Run, Hash: trust.Hash(command.Run)})
	}
	for i, hash := range req.Hashes {
		req.Hashes[i] = strings.ToLower(strings.TrimSpace(hash))
		if !slices.ContainsFunc(res.Commands, func(s StoredCommand) bool { return s.Hash == req.Hashes[i] }) {
			return res, refuse(NotFound, "no stored command has the hash %.70q: it may have changed, and lodestar trust lists the present ones", hash)
		}
	}
	for i := range res.Commands {
		s := &res.Commands[i]
		if s.Trusted = c.trustList().Has(s.Command); s.Trusted {
			continue
		}
		ask := len(req.Hashes) == 0 && c.env.Confirm != nil
		if s.Trusted = slices.Contains(req.Hashes, s.Hash) || ask && c.env.Confirm("Let "+s.Source+" run this command here?", []string{Quoted(s.Command)}); s.Trusted {
			if err := c.trustList().Add(s.Command); err != nil {
				return res, err
			}
		}
	}
	return res, nil
}

// Quoted shows a command so that nothing in it is hidden: with escapes if it has any character that does not print.
func Quoted(command string) string {
	if strings.ContainsFunc(command, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(command)
	}
	return command
}
