package agentcmd

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"
)

// ExitLimited is the status with which a command says that it met a usage limit. It is sysexits' EX_TEMPFAIL.
const ExitLimited = 75

// longestAnswer is one more than the limit on a handoff, so that a longer answer is refused and not cut.
const longestAnswer = 1<<20 + 1

// Command is any program with its arguments. It gets the prompt on its standard input, and its standard output is its
// answer.
type Command []string

// Name implements Host.
func (c Command) Name() string { return filepath.Base(c[0]) }

// Program implements Host.
func (c Command) Program() string { return c[0] }

// Launch implements Host.
func (c Command) Launch(job Job) (Launch, error) { return Launch{Argv: c, Stdin: job.Prompt}, nil }

// NewReader implements Host.
func (Command) NewReader() Reader { return &commandReader{} }

// Abilities implements Host.
func (Command) Abilities() Abilities { return Abilities{LiveTokens: true, LiveCost: true} }

type commandReader struct {
	answer strings.Builder
	last   string
}

func (r *commandReader) Line(line []byte) Report {
	var spent struct{ Usage *Usage }
	if bytes.HasPrefix(line, []byte(`{"usage"`)) && json.Unmarshal(line, &spent) == nil && spent.Usage != nil {
		return Report{Usage: *spent.Usage}
	}
	text := string(line)
	if r.answer.Len() < longestAnswer {
		r.answer.WriteString(text + "\n")
	}
	if strings.TrimSpace(text) != "" {
		r.last = text
	}
	return Report{Text: text, Doing: text}
}

func (r *commandReader) End(exit int, stderr string) Ending {
	limited := exit == ExitLimited || exit > 0 && (isLimitNotice(r.last) || isLimitNotice(lastLine(stderr)))
	return Ending{Answer: r.answer.String(), Limited: limited}
}

// isLimitNotice reports whether a line is an agent program's own notice of a usage limit, which a script around it
// passes on. A line that only mentions a limit is none, since it may be a test's.
func isLimitNotice(line string) bool {
	line = strings.TrimPrefix(strings.ToLower(line), "error: ")
	line = strings.ReplaceAll(line, "’", "'")
	for _, opening := range []string{"usage limit reached", "claude ai usage limit reached", "you've hit your "} {
		if strings.HasPrefix(line, opening) {
			return saysLimited(line)
		}
	}
	return false
}
