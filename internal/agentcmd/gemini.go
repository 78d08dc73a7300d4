package agentcmd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// gemini is Google's Gemini CLI.
type gemini struct{}

func (gemini) Name() string      { return "gemini" }
func (gemini) Program() string   { return "gemini" }
func (gemini) NewReader() Reader { return &geminiReader{} }

func (gemini) Abilities() Abilities { return Abilities{} }

// geminiPolicy has the lowest priorities, so that the user's own rules win. The mode auto_edit would allow web_fetch.
const geminiPolicy = `[[rule]]
toolName = "run_shell_command"
commandPrefix = %s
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

// Launch adds no MCP server: Gemini CLI has no option for one, and ignores a settings file named in the environment
// unless root owns it. The worker calls the lodestar command, or the server that the project's own settings name.
func (g gemini) Launch(job Job) (Launch, error) {
	rules := fmt.Appendf(nil, geminiPolicy, tomlStrings(job.commands()), tomlStrings(WorkerTools()))
	policy, err := job.write("gemini-policy.toml", rules)
	if err != nil {
		return Launch{}, err
	}
	if strings.Contains(policy, ",") {
		return Launch{}, fmt.Errorf("gemini cannot read a policy from %q: it splits the path at the comma", policy)
	}
	return Launch{Stdin: job.Prompt, Argv: slices.Concat(
		// Naming a policy replaces the user's, so theirs is named again. A new worktree is never trusted yet.
		[]string{g.Program(), "--output-format", "stream-json", "--skip-trust"},
		[]string{"--policy", policy, "--policy", "~/.gemini/policies"},
		job.unless("--approval-mode", "auto_edit", "--yolo", "-y"),
		job.Args,
	)}, nil
}

type geminiEvent struct {
	Type, Model, Role, Content, Status, Severity, Message string

	Tool       string `json:"tool_name"`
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
	case "tool_use":
		r.message.Reset()
		r.logged = 0
		report.add(called(event.Tool, event.Parameters, ""))
	case "tool_result":
		if event.Status == "error" {
			report.add(noted("failed", event.Error.Message))
		}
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

func (r *geminiReader) logTo(end int) Report {
	text := r.message.String()[r.logged:end]
	r.logged = end
	return said(text)
}
