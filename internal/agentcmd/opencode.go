package agentcmd

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
)

// opencode is OpenCode.
type opencode struct{}

func (opencode) Name() string      { return "opencode" }
func (opencode) Program() string   { return "opencode" }
func (opencode) NewReader() Reader { return &opencodeReader{steps: map[string]Usage{}} }

func (opencode) Abilities() Abilities { return Abilities{LiveTokens: true, LiveCost: true} }

// opencodeAgent is an agent of Lodestar's own, whose rules are not merged into the user's and so keep their order.
const opencodeAgent = "lodestar-worker"

func (o opencode) Launch(job Job) (Launch, error) {
	// The last rule that matches wins, and "*" sorts first. What is not allowed is denied, because a question that nobody
	// answers ends the run.
	shell := map[string]string{"*": "deny"}
	for _, command := range job.commands() {
		shell[command+" *"] = "allow"
	}
	permission := map[string]any{
		"*": "deny", "bash": shell,
		"read": map[string]string{"*": "allow", "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow"},
	}
	for _, tool := range []string{"edit", "glob", "grep", "list", "lsp", "skill", "todowrite"} {
		permission[tool] = "allow"
	}
	for _, tool := range WorkerTools() {
		permission["lodestar_"+tool] = "allow"
	}
	config, err := json.Marshal(map[string]map[string]map[string]any{
		"agent": {opencodeAgent: {"mode": "primary", "permission": permission}},
		"mcp": {"lodestar": {
			"type": "local", "enabled": true, "command": []string{job.Lodestar, "mcp", "serve"},
			"environment": job.environment(),
		}},
	})
	if err != nil {
		return Launch{}, err
	}
	return Launch{Stdin: job.Prompt, Env: []string{"OPENCODE_CONFIG_CONTENT=" + string(config)}, Argv: slices.Concat(
		[]string{o.Program(), "run", "--format", "json"},
		job.unless("--dir", job.Dir),
		job.unless("--agent", opencodeAgent),
		job.Args,
	)}, nil
}

type opencodeEvent struct {
	Type string
	Part struct {
		ID, Text, Tool string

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
}

func (r *opencodeReader) Line(line []byte) Report {
	var event opencodeEvent
	if !decode(line, &event) {
		return verbatim(line)
	}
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
			why, _, _ := strings.Cut(part.State.Error, " Here are some of the relevant rules")
			report.add(noted("failed", why))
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
		return Report{Usage: growth}
	case "error":
		data := event.Error.Data
		r.limited = data.StatusCode == http.StatusTooManyRequests
		if delay, err := time.ParseDuration(data.ResponseHeaders["retry-after"] + "s"); err == nil {
			r.resetAt = time.Now().Add(delay)
		}
		return r.fail(cmp.Or(data.Message, event.Error.Name))
	}
	return verbatim(line)
}
