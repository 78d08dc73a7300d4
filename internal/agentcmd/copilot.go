package agentcmd

import (
	"cmp"
	"fmt"
	"math"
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
func (copilot) NewReader() Reader { return &copilotReader{calls: map[string]Usage{}} }

func (copilot) Abilities() Abilities { return Abilities{LiveTokens: true} }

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
	for _, command := range job.commands() {
		argv = append(argv, "--allow-tool=shell("+command+":*)")
	}
	if job.BudgetUSD > 0 {
		credits := max(fewestCredits, math.Round(job.BudgetUSD*creditsPerUSD))
		argv = append(argv, job.unless("--max-ai-credits", strconv.FormatFloat(credits, 'f', 0, 64))...)
	}
	return Launch{Argv: slices.Concat(argv, job.Args), Stdin: job.Prompt}, nil
}

type copilotEvent struct {
	Type, AgentID string

	ExitCode int
	Data     struct {
		Content, Message, MessageID, APICallID, ParentToolCallID, ToolName, ErrorType string

		OutputTokens int64
		TotalNanoAiu float64
		Arguments    toolInput
		Success      bool
		Error        struct{ Message string }
	}
}

type copilotReader struct {
	outcome
	// calls holds what was counted for each call of the model, which may come as several messages.
	calls   map[string]Usage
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
		report, id := said(data.Content), cmp.Or(data.APICallID, data.MessageID)
		call := r.calls[id]
		report.Usage = call.raise(Usage{OutputTokens: data.OutputTokens})
		r.calls[id] = call
		return report
	case "tool.execution_start":
		return called(data.ToolName, data.Arguments, "")
	case "tool.execution_complete":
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
		r.limited = data.ErrorType == "rate_limit" || data.ErrorType == "quota"
		return r.fail(data.Message)
	case "result":
		if event.ExitCode != 0 && r.failure == "" {
			return r.fail(fmt.Sprintf("copilot ended with status %d", event.ExitCode))
		}
	default:
		// There are dozens of other events, all named group.event, and none says what a log needs.
		if !strings.Contains(event.Type, ".") {
			return verbatim(line)
		}
	}
	return Report{}
}
