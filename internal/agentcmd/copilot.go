package agentcmd

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Copilot bills in AI credits, reports billionths of one, and refuses a limit below fewestCredits.
const (
	creditsPerUSD = 100
	fewestCredits = 30
)

// copilot is GitHub Copilot CLI.
type copilot struct{}

func (copilot) Name() string      { return "copilot" }
func (copilot) Program() string   { return "copilot" }
func (copilot) NewReader() Reader { return &copilotReader{started: map[string]string{}} }

func (copilot) Abilities() Abilities {
	return Abilities{Resumes: true, LiveTokens: !exportsTelemetry()}
}

func (c copilot) Launch(job Job) (Launch, error) {
	servers, err := job.writeServer("copilot-mcp.json", WorkerTools())
	if err != nil {
		return Launch{}, err
	}
	argv := []string{
		c.Program(), "--output-format", "json", "--no-ask-user",
		"--disable-builtin-mcps", "--additional-mcp-config", "@" + servers,
		"--allow-tool=write", "--allow-tool=lodestar",
	}
	argv = append(argv, copilotRules(job)...)
	if job.Resume != "" {
		argv = append(argv, "--resume="+job.Resume)
	}
	if job.BudgetUSD > 0 {
		credits := max(fewestCredits, math.Round(job.BudgetUSD*creditsPerUSD))
		argv = append(argv, job.unless("--max-ai-credits", strconv.FormatFloat(credits, 'f', 0, 64))...)
	}
	env, err := copilotEnvironment(job)
	if err != nil {
		return Launch{}, err
	}
	return Launch{Argv: slices.Concat(argv, job.Args), Env: env, Stdin: job.Prompt}, nil
}

// copilotRules returns the options for the shell. Copilot matches a denial with the first words of a command. But it
// matches an allowance only with the program's name, followed by the subcommand if it knows the program, as it does
// git, go and npm. So lodestar is allowed as a whole, and the rest of it is denied.
func copilotRules(job Job) []string {
	var rules []string
	for _, command := range job.commands() {
		words := strings.Fields(command)
		switch {
		case words[0] == "lodestar" && !job.Permissions.Strict:
			words = words[:1]
		case len(words) > 2 && strings.ContainsAny(words[2][:1], "-./"):
			words = words[:2]
		}
		rules = append(rules, "--allow-tool=shell("+strings.Join(words, " ")+":*)")
	}
	for _, command := range slices.Concat(job.Permissions.Denied, notForWorkers()) {
		rules = append(rules, "--deny-tool=shell("+command+":*)")
	}
	return distinct(rules)
}

// notForWorkers lists Lodestar's commands that change something and are not among workerCalls, and the flags that
// could come before a command and hide it from a rule.
func notForWorkers() []string {
	return slices.Concat(
		subcommands("lodestar", "--json --agent -C --directory"),
		subcommands("lodestar", "ask board doctor export flow gc hook import init mcp merge uninstall worktree"),
		subcommands("lodestar agent", "heartbeat join leave"),
		subcommands("lodestar plan", "abandon add create pause refresh reopen resume start update validate"),
		subcommands("lodestar task", "answer cancel claim done move next reject release renew reopen"),
	)
}

// copilotEnvironment writes the files that Copilot finds through variables, and returns those.
func copilotEnvironment(job Job) ([]string, error) {
	// Instructions are part of the system prompt, which compaction leaves alone. The file is written even if it is
	// empty, to replace that of an earlier stage.
	instructions, err := job.write("lodestar.instructions.md", []byte(job.Standing))
	if err != nil {
		return nil, err
	}
	const variable = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS"
	dirs := strings.TrimPrefix(os.Getenv(variable)+","+filepath.Dir(instructions), ",")
	env := []string{variable + "=" + dirs}
	spans, err := job.write(copilotSpans, nil)
	if err != nil {
		return nil, err
	}
	if !exportsTelemetry() {
		env = append(env, "COPILOT_OTEL_FILE_EXPORTER_PATH="+spans)
	}
	return env, nil
}

type copilotEvent struct {
	Type, AgentID, SessionID string

	ExitCode int
	Data     struct {
		Content, Message, ToolCallID, ParentToolCallID, ToolName, ErrorType string

		StatusCode   int
		TotalNanoAiu float64
		Arguments    toolInput
		Success      bool
		Error        struct{ Message, Code string }
	}
}

type copilotReader struct {
	outcome
	copilotUsage
	// started holds the command, or else the tool, of each call that has not ended.
	started map[string]string
	counted Usage
}

func (r *copilotReader) Line(line []byte) Report {
	var event copilotEvent
	if !decode(line, &event) {
		return verbatim(line)
	}
	data := event.Data
	fromSubAgent := event.AgentID != "" || data.ParentToolCallID != ""
	switch event.Type {
	case "assistant.message":
		if !fromSubAgent {
			r.outcome = outcome{answer: cmp.Or(data.Content, r.answer)}
		}
		return said(data.Content)
	case "tool.execution_start":
		report := called(data.ToolName, data.Arguments, "")
		r.started[data.ToolCallID] = cmp.Or(data.Arguments.Command, report.Doing)
		return report
	case "tool.execution_complete":
		call := r.started[data.ToolCallID]
		delete(r.started, data.ToolCallID)
		if data.Error.Code == "denied" {
			return Report{Refused: []string{call}}
		}
		if !data.Success {
			return noted("failed", data.Error.Message)
		}
	case "session.usage_checkpoint":
		return Report{Usage: r.counted.raise(Usage{CostUSD: data.TotalNanoAiu / 1e9 / creditsPerUSD})}
	case "session.warning":
		return noted("warning", data.Message)
	case "session.error":
		if fromSubAgent {
			return noted("warning", data.Message)
		}
		r.status = data.StatusCode
		r.limited = data.ErrorType == "rate_limit" || data.ErrorType == "quota"
		return r.fail(data.Message)
	case "result":
		var report Report
		if event.ExitCode != 0 && r.failure == "" {
			report = r.fail(fmt.Sprintf("copilot ended with status %d", event.ExitCode))
		}
		report.Session = event.SessionID
		return report
	default:
		// There are dozens of other events, all named group.event, and none says what a log needs.
		if !strings.Contains(event.Type, ".") {
			return verbatim(line)
		}
	}
	return Report{}
}
