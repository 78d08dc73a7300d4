package ops

import (
	"slices"
	"strings"
)

// Next is a command that makes sense now. It runs as printed.
type Next struct {
	Intent string `json:"intent"`
	Cmd    string `json:"cmd"`
}

func (c *call) suggest(next ...Next) { c.next = append(c.next, next...) }

// cmd returns the command line for an operation, for the directory that the caller is in.
func (c *call) cmd(op string, args ...string) Next { return cmdIn(c.env.Dir, op, args...) }

func cmdIn(dir, op string, args ...string) Next {
	words := []string{"lodestar"}
	if dir != "" {
		words = append(words, "-C", dir)
	}
	return Next{Intent: op, Cmd: shellLine(slices.Concat(words, strings.Split(op, "."), args)...)}
}

// gitCmd returns a command line for git in dir.
func gitCmd(dir string, args ...string) Next {
	return Next{Intent: "git." + args[0], Cmd: shellLine(append([]string{"git", "-C", dir}, args...)...)}
}

// shellLine joins words so that a POSIX shell splits them again.
func shellLine(words ...string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-/:=@+,"
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; word == "" || strings.Trim(word, safe) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
