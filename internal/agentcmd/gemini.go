package agentcmd

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// gemini is Google's Gemini CLI.
type gemini struct{}

func (gemini) Name() string      { return "gemini" }
func (gemini) Program() string   { return "gemini" }
func (gemini) NewReader() Reader { return &geminiReader{calls: map[string]string{}} }

// Abilities has no live usage: Gemini CLI prints its tokens only in its last event, and never a cost.
func (gemini) Abilities() Abilities { return Abilities{Resumes: true} }

// geminiPolicy has the lowest priorities, so that the user's own rules win. The mode auto_edit would allow web_fetch.
const geminiPolicy = `[[rule]]
toolName = "run_shell_command"
commandPrefix = %s
allowRedirection = %t
decision = "allow"
priority = 0

[[rule]]
mcpName = "lodestar"
toolName = %s
decision = "allow"
priority = 0

[[rule]]
toolName = "web_fetch"
modes = ["autoEdit"]
decision = "deny"
priority = 0
`

// geminiDenial outranks the rules that allow.
const geminiDenial = `
[[rule]]
toolName = "run_shell_command"
commandPrefix = %s
decision = "deny"
priority = 1
`

func (g gemini) Launch(job Job) (Launch, error) {
	rules := fmt.Appendf(nil, geminiPolicy, tomlStrings(job.commands()), !job.Permissions.Strict,
		tomlStrings(WorkerTools()))
	if len(job.Permissions.Denied) > 0 {
		rules = fmt.Appendf(rules, geminiDenial, tomlStrings(job.Permissions.Denied))
	}
	policy, err := job.write("gemini-policy.toml", rules)
	if err != nil {
		return Launch{}, err
	}
	if strings.Contains(policy, ",") {
		return Launch{}, fmt.Errorf("gemini cannot read a policy from %q: it splits the path at the comma", policy)
	}
	home, err := writeGeminiHome(job)
	if err != nil {
		return Launch{}, fmt.Errorf("write gemini's settings: %w", err)
	}
	var resume []string
	if job.Resume != "" {
		resume = []string{"--resume", job.Resume}
	}
	return Launch{Stdin: job.Prompt, Env: []string{geminiHomeVariable + "=" + home}, Argv: slices.Concat(
		// Naming a policy replaces the user's, so theirs is named again. A new worktree is never trusted yet.
		[]string{g.Program(), "--output-format", "stream-json", "--skip-trust"},
		[]string{"--policy", policy, "--policy", "~/.gemini/policies"},
		job.unless("--approval-mode", "auto_edit", "--yolo", "-y"),
		resume,
		job.Args,
	)}, nil
}

type geminiEvent struct {
	Type, Model, Role, Content, Status, Severity, Message string

	Session    string `json:"session_id"`
	Tool       string `json:"tool_name"`
	Call       string `json:"tool_id"`
	Parameters toolInput
	Error      struct{ Type, Message string }
	Stats      Usage
}

type geminiReader struct {
	outcome
	// message is what the model has said since its last tool call. It comes in pieces, and is logged in whole lines.
	message   strings.Builder
	logged    int
	lastError string
	counted   Usage
	// calls holds the command or tool of each call that has no result yet.
	calls map[string]string
}

func (r *geminiReader) Line(line []byte) Report {
	var event geminiEvent
	if !decode(line, &event) {
		return verbatim(line)
	}
	if event.Type == "message" {
		if event.Role != "assistant" {
			return Report{}
		}
		r.message.WriteString(event.Content)
		r.answer = r.message.String()
		if end := strings.LastIndexByte(event.Content, '\n'); end >= 0 {
			return r.logTo(r.message.Len() - len(event.Content) + end)
		}
		return Report{}
	}
	report := r.logTo(r.message.Len())
	switch event.Type {
	case "init":
		report.add(said("Started " + event.Model))
		report.Session = event.Session
	case "tool_use":
		r.message.Reset()
		r.logged = 0
		r.calls[event.Call] = cmp.Or(event.Parameters.Command, event.Tool)
		report.add(called(event.Tool, event.Parameters, ""))
	case "tool_result":
		if event.Status == "error" {
			report.add(noted("failed", event.Error.Message))
		}
		// A tool that the policy denies altogether is not registered.
		if event.Error.Type == "policy_violation" || event.Error.Type == "tool_not_registered" {
			report.Refused = []string{r.calls[event.Call]}
		}
		delete(r.calls, event.Call)
	case "error":
		if event.Severity == "error" {
			r.lastError = event.Message
		}
		report.add(noted(cmp.Or(event.Severity, "error"), event.Message))
	case "result":
		if event.Status != "success" {
			if failed := r.fail(cmp.Or(event.Error.Message, r.lastError)); r.failure != r.lastError {
				report.add(failed)
			}
			r.limited = strings.HasSuffix(event.Error.Type, "QuotaError")
		}
		report.Usage = r.counted.raise(event.Stats)
	default:
		report.add(verbatim(line))
	}
	return report
}

// Gemini CLI's own exit statuses for a missing login and for settings that it cannot use.
const (
	geminiExitLogin    = 41
	geminiExitSettings = 52
)

// End implements Reader. Gemini CLI's events leave out the HTTP status of a failure, but it exits with that status, of
// which the system keeps the lowest byte.
func (r *geminiReader) End(exit int, stderr string) Ending {
	if strings.HasPrefix(r.failure, "[API Error:") && exit >= http.StatusBadRequest%256 {
		r.status = exit + 256
	}
	if exit == geminiExitLogin || exit == geminiExitSettings {
		return Ending{Answer: r.answer, Failure: cmp.Or(r.failure, lastLine(stderr)), Unusable: true}
	}
	return r.outcome.End(exit, stderr)
}

func (r *geminiReader) logTo(end int) Report {
	text := r.message.String()[r.logged:end]
	r.logged = end
	return said(text)
}
