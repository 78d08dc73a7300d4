package ops

import (
	"slices"
	"strings"

	"lodestar/internal/phrase"
)

// Next is a command that makes sense now. It runs as printed.
type Next struct {
	Intent string `json:"intent"`
	Cmd    string `json:"cmd"`
}

// Suggest adds next commands to the reply.
func (c *Call) Suggest(next ...Next) { c.Next = append(c.Next, next...) }

// Command returns the command line for an operation, for the directory that the caller is in.
func (c *Call) Command(op string, args ...string) Next { return CmdIn(c.Env.Dir, op, args...) }

// CmdIn returns the command line for an operation in dir, or in the current directory if that is empty.
func CmdIn(dir, op string, args ...string) Next {
	words := []string{"lodestar"}
	if dir != "" {
		words = append(words, "-C", dir)
	}
	return Next{Intent: op, Cmd: phrase.ShellLine(slices.Concat(words, strings.Split(op, "."), args)...)}
}

// GitCmd returns a command line for git in dir.
func GitCmd(dir string, args ...string) Next {
	return Next{Intent: "git." + args[0], Cmd: phrase.ShellLine(append([]string{"git", "-C", dir}, args...)...)}
}
