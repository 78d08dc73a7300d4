package agentcmd

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// opencode is OpenCode.
type opencode struct{}

func (opencode) Name() string      { return "opencode" }
func (opencode) Program() string   { return "opencode" }
func (opencode) NewReader() Reader { return &opencodeReader{steps: map[string]Usage{}} }

func (opencode) Abilities() Abilities {
	return Abilities{Resumes: true, LiveTokens: true, LiveCost: true}
}

// opencodeAgent is an agent of Lodestar's own, whose rules are not merged into the user's and so keep their order.
const opencodeAgent = "lodestar-worker"

func (o opencode) Launch(job Job) (Launch, error) {
	settings := map[string]any{
		"agent": map[string]any{opencodeAgent: map[string]any{"mode": "primary", "permission": opencodeRules(job)}},
		"mcp": map[string]any{"lodestar": map[string]any{
			"type": "local", "enabled": true, "command": []string{job.Lodestar, "mcp", "serve"},
			"environment": job.environment(),
		}},
	}
	if job.Standing != "" {
		// OpenCode adds these files to the user's own, and puts them into the system prompt.
		path, err := job.write("opencode-instructions.md", []byte(job.Standing))
		if err != nil {
			return Launch{}, err
		}
		settings["instructions"] = []string{path}
	}
	config, err := json.Marshal(settings)
	if err != nil {
		return Launch{}, err
	}
	var resume []string
	if job.Resume != "" {
		resume = []string{"--session", job.Resume}
	}
	return Launch{Stdin: job.Prompt, Env: []string{"OPENCODE_CONFIG_CONTENT=" + string(config)}, Argv: slices.Concat(
		[]string{o.Program(), "run", "--format", "json"},
		job.unless("--dir", job.Dir),
		job.unless("--agent", opencodeAgent),
		resume,
		job.Args,
	)}, nil
}

// opencodeRules returns the worker's permissions. The last rule that matches wins, and in JSON a shorter pattern comes
// first. What is not allowed is denied, because a question that nobody answers ends the run.
func opencodeRules(job Job) map[string]any {
	shell := map[string]string{"*": "deny"}
	for _, command := range job.commands() {
		shell[command+" *"] = "allow"
	}
	for _, command := range job.Permissions.Denied {
		maps.DeleteFunc(shell, func(pattern, _ string) bool { return strings.HasPrefix(pattern, command+" ") })
		shell[command+" *"] = "deny"
	}
	outside := map[string]string{"*": "deny"}
	for _, dir := range job.Permissions.Writable {
		outside[filepath.Join(dir, "*")] = "allow"
	}
	rules := map[string]any{
		"*": "deny", "bash": shell, "external_directory": outside,
		"read": map[string]string{"*": "allow", "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow"},
	}
	for _, tool := range []string{"edit", "glob", "grep", "list", "lsp", "skill", "todowrite"} {
		rules[tool] = "allow"
	}
	for _, tool := range WorkerTools() {
		rules["lodestar_"+tool] = "allow"
	}
	return rules
}

type opencodeEvent struct {
	Type, SessionID string

	Part struct {
		ID, Text, Tool, Reason string

		State struct {
			Status, Error, Title string

			Input toolInput
		}
		Cost   float64
		Tokens struct {
			Input, Output, Reasoning int64

			Cache struct{ Read, Write int64 }
		}
	}
	Error struct {
		Name string
		Data struct {
			Message         string
			StatusCode      int
			ResponseHeaders map[string]string
		}
	}
}

type opencodeReader struct {
	outcome
	// steps holds what was counted for each step: a part is printed again whenever it is updated.
	steps map[string]Usage
	// overflowed is true once the context has been full, and stopped if the model ended the last step by itself.
	overflowed, stopped bool
}

func (r *opencodeReader) Line(line []byte) Report {
	var event opencodeEvent
	if !decode(line, &event) {
		return verbatim(line)
	}
	report := r.event(event, line)
	report.Session = event.SessionID
	return report
}

func (r *opencodeReader) event(event opencodeEvent, line []byte) Report {
	part := event.Part
	switch event.Type {
	case "step_start", "reasoning":
		return Report{}
	case "text":
		// OpenCode carries on after some errors, such as a full context.
		r.outcome = outcome{answer: cmp.Or(part.Text, r.answer)}
		return said(part.Text)
	case "tool_use":
		input := part.State.Input
		if input.CamelFilePath != "" {
			// A file tool's title is its path from the worktree.
			input.FilePath = part.State.Title
		}
		report := called(part.Tool, input, "")
		if part.State.Status == "error" {
			// A denial goes on to list every rule.
			why, _, denied := strings.Cut(part.State.Error, " Here are some of the relevant rules")
			report.add(noted("failed", why))
			if denied {
				report.Refused = []string{cmp.Or(input.Command, part.Tool)}
			}
		}
		return report
	case "step_finish":
		step, tokens := r.steps[part.ID], part.Tokens
		growth := step.raise(Usage{
			InputTokens:  tokens.Input + tokens.Cache.Read + tokens.Cache.Write,
			OutputTokens: tokens.Output + tokens.Reasoning,
			CostUSD:      part.Cost,
		})
		r.steps[part.ID] = step
		r.stopped = part.Reason == "stop"
		return Report{Usage: growth}
	case "error":
		data := event.Error.Data
		r.status = data.StatusCode
		r.overflowed = r.overflowed || event.Error.Name == "ContextOverflowError"
		r.stopped = false
		if delay, err := time.ParseDuration(data.ResponseHeaders["retry-after"] + "s"); err == nil {
			r.resetAt = time.Now().Add(delay)
		}
		return r.fail(cmp.Or(data.Message, event.Error.Name))
	}
	return verbatim(line)
}

// End implements Reader. OpenCode exits with 1 after any error, even an overflow that it has recovered from.
func (r *opencodeReader) End(exit int, stderr string) Ending {
	if exit == 1 && r.overflowed && r.stopped && r.failure == "" {
		return Ending{Answer: r.answer, Recovered: true}
	}
	return r.outcome.End(exit, stderr)
}
