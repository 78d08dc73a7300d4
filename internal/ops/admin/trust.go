package admin

import (
	"slices"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/flows"
	"lodestar/internal/phrase"
	"lodestar/internal/trust"
)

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
var Trust = ops.Op[TrustRequest, TrustResult]{Info: ops.Info{
	Name: "trust", Effect: ops.Writes, Summary: "Show and approve shell commands that came from other clones",
	Explain: `Checks, flows and settings can come from a remote, so a shell command in them runs only once it was written or approved in this clone.
Approving is a person's decision: on a terminal this asks about each command, and CI pins one with --hash.`,
}, Func: runTrust}

func runTrust(c *ops.Call, req TrustRequest) (res TrustResult, err error) {
	config, err := c.Open()
	if err != nil {
		return res, err
	}
	res.Commands = []StoredCommand{}
	inFlows, err := flows.Commands(c)
	if err != nil {
		return res, err
	}
	for _, command := range append(config.Commands(), inFlows...) {
		stored := StoredCommand{Source: command.Source, Command: command.Run, Hash: trust.Hash(command.Run)}
		res.Commands = append(res.Commands, stored)
	}
	for i, hash := range req.Hashes {
		req.Hashes[i] = strings.ToLower(strings.TrimSpace(hash))
		if !slices.ContainsFunc(res.Commands, func(s StoredCommand) bool { return s.Hash == req.Hashes[i] }) {
			return res, ops.Refuse(ops.NotFound, "no stored command has the hash %.70q: it may have changed, "+
				"and lodestar trust lists the present ones", hash)
		}
	}
	for i := range res.Commands {
		s := &res.Commands[i]
		s.Trusted = c.TrustList().Has(s.Command)
		if s.Trusted {
			continue
		}
		if len(req.Hashes) > 0 {
			s.Trusted = slices.Contains(req.Hashes, s.Hash)
		} else if c.Env.Confirm != nil {
			s.Trusted = c.Env.Confirm("Let "+s.Source+" run this command here?", []string{phrase.Quoted(s.Command)})
		}
		if s.Trusted {
			if err := c.TrustList().Add(s.Command); err != nil {
				return res, err
			}
		}
	}
	return res, nil
}
