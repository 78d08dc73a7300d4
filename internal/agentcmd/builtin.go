package agentcmd

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lodestar/internal/companion"
	"lodestar/internal/term"
	"lodestar/internal/worker/event"
)

// builtin is lodestar-worker.
type builtin struct{}

func (builtin) Name() string      { return "builtin" }
func (builtin) NewReader() Reader { return &builtinReader{} }

func (builtin) Abilities() Abilities { return Abilities{LiveTokens: true, LiveCost: true} }

func (builtin) Program() string {
	if path, ok := companion.Find("worker"); ok {
		return path
	}
	return "lodestar-worker"
}

func (b builtin) Launch(job Job) (Launch, error) {
	// Each stage has a conversation of its own, so that no reviewer inherits an author's.
	session := filepath.Join(job.Scratch, strings.TrimSuffix("worker-"+job.Stage, "-"))
	argv := []string{b.Program(), "--json", "--session", session, "--answers", filepath.Join(job.Shared, "_answers")}
	for _, command := range job.commands() {
		argv = append(argv, "--allow", "shell("+command+" *)")
	}
	for _, command := range job.Permissions.Denied {
		argv = append(argv, "--deny", "shell("+command+" *)")
	}
	// With this option the commands of git that only read would write any file.
	argv = append(argv, "--ask", "shell(git *--output*)")
	if job.BudgetUSD > 0 {
		argv = append(argv, "--budget", strconv.FormatFloat(job.BudgetUSD, 'f', -1, 64))
	}
	return Launch{Argv: slices.Concat(argv, job.Args), Stdin: job.Prompt}, nil
}

type builtinReader struct{ ending Ending }

func (r *builtinReader) Line(line []byte) Report {
	var e event.Event
	if json.Unmarshal(line, &e) != nil {
		return verbatim(line)
	}
	switch e.Type {
	case event.Started:
		return said(strings.TrimSuffix(e.Text+"; events are at "+e.URL, "; events are at "))
	case event.TextFinal:
		return said(e.Text)
	case event.ToolStart:
		return called(e.Tool, toolInput{Command: e.Subject}, "")
	case event.ToolResult:
		if first, _, _ := strings.Cut(e.Text, "\n"); e.IsError {
			return noted("failed", first)
		}
	case event.PermissionAsked:
		return Report{Text: e.Text, Doing: "asking to use " + e.Tool + ": " + term.Line(e.Subject), Waits: true}
	case event.PermissionReplied:
		return said(e.Text)
	case event.Spent:
		return Report{Usage: Usage(e.Usage)}
	case event.Retry:
		return noted("retrying", e.Text)
	case event.Warning:
		return noted("warning", e.Text)
	case event.Ended:
		if e.Outcome == event.Finished {
			r.ending = Ending{Answer: e.Text}
			break
		}
		r.ending = Ending{
			Failure:  cmp.Or(e.Text, string(e.Outcome)),
			Limited:  e.Outcome == event.Limited,
			ResetAt:  e.Until,
			Unusable: e.Outcome == event.Unusable,
		}
		return noted("error", r.ending.Failure)
	case event.PhaseChanged, event.TextDelta, event.ToolUpdate:
	default:
		return verbatim(line)
	}
	return Report{}
}

func (r *builtinReader) End(int, string) Ending { return r.ending }
