package agentcmd

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// claude is Claude Code.
type claude struct{}

func (claude) Name() string      { return "claude" }
func (claude) Program() string   { return "claude" }
func (claude) NewReader() Reader { return &claudeReader{messages: map[string]Usage{}} }

func (claude) Abilities() Abilities { return Abilities{LiveTokens: true, LiveCost: true} }

func (c claude) Launch(job Job) (Launch, error) {
	servers, err := job.writeServer("claude-mcp.json", nil)
	if err != nil {
		return Launch{}, err
	}
	argv := []string{c.Program(), "--allowedTools"}
	for _, tool := range WorkerTools() {
		argv = append(argv, "mcp__lodestar__"+tool)
	}
	for _, command := range job.commands() {
		argv = append(argv, "Bash("+command+" *)")
	}
	// Both lists come first, so that they cannot swallow an argument of the user's.
	argv = append(argv, "--mcp-config", servers, "--strict-mcp-config")
	argv = append(argv, "-p", "--output-format", "stream-json", "--verbose")
	argv = append(argv, job.unless("--permission-mode", "acceptEdits")...)
	if job.BudgetUSD > 0 {
		argv = append(argv, job.unless("--max-budget-usd", strconv.FormatFloat(max(job.BudgetUSD, 0.01), 'f', 2, 64))...)
	}
	return Launch{Argv: slices.Concat(argv, job.Args), Stdin: job.Prompt}, nil
}

type claudeEvent struct {
	Type, Subtype, Cwd, Model, Error, Result string

	Parent  string `json:"parent_tool_use_id"`
	Message struct {
		ID      string
		Content []claudeBlock
		Usage   claudeTokens
	}
	Servers []struct{ Name, Status string } `json:"mcp_servers"`
	Limit   struct {
		Status         string
		ResetsAt       int64
		IsUsingOverage bool
	} `json:"rate_limit_info"`

	IsError    bool `json:"is_error"`
	Errors     []string
	Status     int     `json:"api_error_status"`
	Cost       float64 `json:"total_cost_usd"`
	Usage      claudeTokens
	ModelUsage map[string]struct{ InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64 }
}

type claudeBlock struct {
	Type, Text, Name string

	Input   toolInput
	IsError bool `json:"is_error"`
	// Content is a tool's result: a string, or more blocks.
	Content json.RawMessage
}

type claudeTokens struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

func (t claudeTokens) usage() Usage {
	return Usage{InputTokens: t.Input + t.CacheRead + t.CacheWrite, OutputTokens: t.Output}
}

type claudeReader struct {
	outcome
	dir string
	// messages holds what was counted for each message, since every block of one repeats its usage.
	messages map[string]Usage
	counted  Usage
}

func (r *claudeReader) Line(line []byte) Report {
	var event claudeEvent
	if !decode(line, &event) {
		return verbatim(line)
	}
	var report Report
	switch event.Type {
	case "system":
		switch event.Subtype {
		case "init":
			r.dir = event.Cwd
			report = said("Started " + event.Model)
			for _, server := range event.Servers {
				if server.Status != "connected" && server.Status != "pending" {
					report.add(noted("warning", "MCP server "+server.Name+": "+server.Status))
				}
			}
		case "api_retry":
			report = noted("retrying", event.Error)
		}
	case "assistant":
		report = r.assistant(event)
	case "user":
		for _, block := range event.Message.Content {
			if block.IsError {
				report.add(noted("failed", block.result()))
			}
		}
	case "rate_limit_event":
		r.limited, r.resetAt = event.Limit.Status == "rejected" && !event.Limit.IsUsingOverage, time.Time{}
		if r.limited && event.Limit.ResetsAt > 0 {
			r.resetAt = time.Unix(event.Limit.ResetsAt, 0)
		}
	case "result":
		report = r.result(event)
	case "stream_event", "tool_progress", "tool_use_summary":
	default:
		return verbatim(line)
	}
	return report
}

func (b claudeBlock) result() string {
	var text string
	var blocks []claudeBlock
	if json.Unmarshal(b.Content, &text) != nil && decode(b.Content, &blocks) {
		for _, block := range blocks {
			text += block.Text + "\n"
		}
	}
	return text
}

func (r *claudeReader) assistant(event claudeEvent) Report {
	var report Report
	for _, block := range event.Message.Content {
		switch block.Type {
		case "text":
			report.add(said(block.Text))
			if event.Parent == "" && event.Error == "" {
				r.answer = block.Text
			}
		case "tool_use":
			report.add(called(block.Name, block.Input, r.dir))
		}
	}
	if event.Parent == "" {
		// An answer from the model means that an earlier limit is over.
		r.limited = event.Error == "rate_limit"
	}
	message := r.messages[event.Message.ID]
	report.Usage = message.raise(event.Message.Usage.usage())
	r.messages[event.Message.ID] = message
	r.counted.add(report.Usage)
	return report
}

func (r *claudeReader) result(event claudeEvent) Report {
	var report Report
	if event.IsError || strings.HasPrefix(event.Subtype, "error") {
		report = r.fail(cmp.Or(strings.Join(event.Errors, "\n"), event.Result, event.Subtype))
		r.limited = r.limited || event.Status == http.StatusTooManyRequests
	} else {
		r.answer, r.failure = cmp.Or(event.Result, r.answer), ""
	}
	// Both are running totals, but only the one by model includes sub-agents.
	var total Usage
	for _, m := range event.ModelUsage {
		total.add(claudeTokens{m.InputTokens, m.OutputTokens, m.CacheReadInputTokens, m.CacheCreationInputTokens}.usage())
	}
	total = cmp.Or(total, event.Usage.usage())
	total.CostUSD = event.Cost
	report.Usage = r.counted.raise(total)
	return report
}
