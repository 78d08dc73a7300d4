package agentcmd

import (
	"cmp"
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// claude is Claude Code.
type claude struct{}

func (claude) Name() string    { return "claude" }
func (claude) Program() string { return "claude" }

func (claude) NewReader() Reader {
	return &claudeReader{messages: map[string]Usage{}, calls: map[string]string{}}
}

func (claude) Abilities() Abilities {
	return Abilities{Resumes: true, LiveTokens: true, LiveCost: true}
}

// claudeRetries is the variable that limits how often a request is repeated. By default even a bad key is tried for
// three minutes, and the supervisor can wait out a longer outage itself.
const claudeRetries = "CLAUDE_CODE_MAX_RETRIES"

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
	argv = append(argv, "--disallowedTools")
	for _, command := range distinct(slices.Concat(job.Permissions.Denied, allowedBySetup())) {
		argv = append(argv, "Bash("+command+" *)")
	}
	// The lists come first, so that they cannot swallow an argument of the user's. Writable needs no option: commands do
	// not run in a sandbox, and --add-dir would open the caches to the editing tools.
	argv = append(argv, "--mcp-config", servers, "--strict-mcp-config")
	argv = append(argv, "-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages")
	if job.Standing != "" {
		argv = append(argv, job.unless("--append-system-prompt", job.Standing, "--append-system-prompt-file")...)
	}
	if job.Resume != "" {
		argv = append(argv, "--resume", job.Resume)
	}
	argv = append(argv, job.unless("--permission-mode", "acceptEdits")...)
	if job.BudgetUSD > 0 {
		argv = append(argv, job.unless("--max-budget-usd", strconv.FormatFloat(max(job.BudgetUSD, 0.01), 'f', 2, 64))...)
	}
	launch := Launch{Argv: slices.Concat(argv, job.Args), Stdin: job.Prompt}
	if os.Getenv(claudeRetries) == "" {
		launch.Env = []string{claudeRetries + "=3"}
	}
	return launch, nil
}

// allowedBySetup lists the commands that setup allows in a person's own sessions, and that are not for a worker. Claude
// Code can apply those settings to a worker too, and only a denial overrules them.
func allowedBySetup() []string {
	return slices.Concat(
		subcommands("lodestar agent", "join heartbeat leave"),
		subcommands("lodestar task", "next claim renew release done verify"),
		subcommands("lodestar flow", "prompt submit"),
	)
}

type claudeEvent struct {
	Type, Subtype, Cwd, Model, Error, Result string

	Session string `json:"session_id"`
	CallID  string `json:"tool_use_id"`
	Tool    string `json:"tool_name"`

	// Event is a piece of a message that is still arriving, and MessageID names that message.
	Event     struct{ Usage claudeTokens }
	MessageID string `json:"api_message_id"`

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
	ModelUsage claudeModels
	// NewUsage leaves out what a resumed conversation spent earlier.
	NewUsage claudeModels `json:"model_usage_since_last_result"`
}

// claudeModels is what each model has used, sub-agents included.
type claudeModels map[string]struct {
	InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64

	CostUSD float64
}

func (models claudeModels) usage() Usage {
	var total Usage
	for _, m := range models {
		total.add(claudeTokens{m.InputTokens, m.OutputTokens, m.CacheReadInputTokens, m.CacheCreationInputTokens}.usage())
		total.CostUSD += m.CostUSD
	}
	return total
}

type claudeBlock struct {
	Type, ID, Text, Name string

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
	// total is the sum of what the results have reported.
	total Usage
	// calls has each tool call's command, or else its tool, by the call's id.
	calls map[string]string
	// errorKind is Claude Code's name for the error in its last message, and status the HTTP status of a failure.
	errorKind string
	status    int
}

// End implements Reader.
func (r *claudeReader) End(exit int, stderr string) Ending {
	ending := r.outcome.End(exit, stderr)
	if r.failure == "" {
		return ending
	}
	switch {
	case r.errorKind == "authentication_failed", r.errorKind == "billing_error":
		return Ending{Answer: r.answer, Failure: r.failure, Unusable: true}
	case r.errorKind == "server_error", r.errorKind == "overloaded", r.status >= http.StatusInternalServerError:
		return Ending{Answer: r.answer, Failure: r.failure, Outage: true}
	}
	return ending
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
			report.Session = event.Session
			for _, server := range event.Servers {
				if server.Status != "connected" && server.Status != "pending" {
					report.add(noted("warning", "MCP server "+server.Name+": "+server.Status))
				}
			}
		case "permission_denied":
			report.Refused = []string{cmp.Or(r.calls[event.CallID], event.Tool)}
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
	case "stream_event":
		// Only a message's last piece has its output tokens.
		if event.MessageID != "" {
			report.Usage = r.count(event.MessageID, event.Event.Usage)
		}
	case "tool_progress", "tool_use_summary":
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
			r.calls[block.ID] = cmp.Or(block.Input.Command, block.Name)
		}
	}
	if event.Parent == "" {
		// An answer from the model means that an earlier limit is over.
		r.limited = event.Error == "rate_limit"
		r.errorKind = event.Error
	}
	report.Usage = r.count(event.Message.ID, event.Message.Usage)
	return report
}

// count returns the part of a message's usage that has not been reported yet.
func (r *claudeReader) count(id string, tokens claudeTokens) Usage {
	message := r.messages[id]
	growth := message.raise(tokens.usage())
	r.messages[id] = message
	r.counted.add(growth)
	return growth
}

func (r *claudeReader) result(event claudeEvent) Report {
	var report Report
	if event.IsError || strings.HasPrefix(event.Subtype, "error") {
		report = r.fail(cmp.Or(strings.Join(event.Errors, "\n"), event.Result, event.Subtype))
		r.limited = r.limited || event.Status == http.StatusTooManyRequests
		r.status = event.Status
	} else {
		r.answer, r.failure = cmp.Or(event.Result, r.answer), ""
	}
	if event.NewUsage != nil {
		r.total.add(event.NewUsage.usage())
	} else {
		// Older versions give only running totals.
		r.total = cmp.Or(event.ModelUsage.usage(), event.Usage.usage())
		r.total.CostUSD = event.Cost
	}
	report.Usage = r.counted.raise(r.total)
	return report
}
