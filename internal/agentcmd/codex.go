package agentcmd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// codex is OpenAI's Codex CLI.
type codex struct{}

func (codex) Name() string      { return "codex" }
func (codex) Program() string   { return "codex" }
func (codex) NewReader() Reader { return &codexReader{} }

func (codex) Abilities() Abilities { return Abilities{} }

func (c codex) Launch(job Job) (Launch, error) {
	// The sandbox makes .git read-only, so only the server, which runs outside it, can write state. It gets no variable
	// that is not named, and it needs the SSH agent to push in shared mode.
	passed := append(slices.Sorted(maps.Keys(job.environment())), "SSH_AUTH_SOCK")
	server := fmt.Sprintf(`mcp_servers.lodestar={command=%s,args=["mcp","serve"],env_vars=%s,enabled_tools=%s,`+
		`default_tools_approval_mode="approve",required=true,tool_timeout_sec=1800}`,
		tomlString(job.Lodestar), tomlStrings(passed), tomlStrings(WorkerTools()))
	return Launch{Stdin: job.Prompt, Argv: slices.Concat(
		[]string{c.Program(), "exec", "--json"},
		job.unless("--sandbox", "workspace-write", "-s", "--approve-for-me", "--dangerously-bypass-approvals-and-sandbox"),
		job.unless("--cd", job.Dir, "-C"),
		[]string{"-c", server, "-"},
		job.Args,
	)}, nil
}

type codexEvent struct {
	Type, Message string

	Error struct{ Message string }
	Usage Usage
	Item  codexItem
}

type codexItem struct {
	Type, Text, Message, Command, Status, Server, Tool, Query string

	ExitCode  int `json:"exit_code"`
	Changes   []struct{ Path, Kind string }
	Arguments toolInput
	Error     struct{ Message string }
}

type codexReader struct {
	outcome
	counted Usage
}

func (r *codexReader) Line(line []byte) Report {
	var event codexEvent
	if !decode(line, &event) {
		return verbatim(line)
	}
	switch event.Type {
	case "thread.started":
		return said("Started")
	case "turn.started", "item.updated":
		return Report{}
	case "item.started":
		return event.Item.started()
	case "item.completed":
		if event.Item.Type == "agent_message" {
			r.answer = event.Item.Text
		}
		return event.Item.completed()
	case "turn.completed":
		// Errors before this were attempts that Codex repeated. The usage is the whole thread's, cached input included.
		r.failure = ""
		return Report{Usage: r.counted.raise(event.Usage)}
	case "error":
		return r.fail(event.Message)
	case "turn.failed":
		if r.failure != "" && event.Error.Message == r.failure {
			return Report{}
		}
		return r.fail(event.Error.Message)
	}
	return verbatim(line)
}

func (item codexItem) started() Report {
	switch item.Type {
	case "command_execution":
		return said("Run " + item.Command)
	case "mcp_tool_call":
		return called(item.Server+"."+item.Tool, item.Arguments, "")
	}
	return Report{}
}

func (item codexItem) completed() Report {
	var report Report
	switch item.Type {
	case "agent_message":
		return said(item.Text)
	case "web_search":
		return said("Search " + item.Query)
	case "error":
		return noted("warning", item.Message)
	case "command_execution":
		if item.ExitCode != 0 {
			return noted("failed", fmt.Sprintf("%s: exit status %d", item.Command, item.ExitCode))
		}
	case "file_change":
		for _, change := range item.Changes {
			verb := "Edit "
			switch change.Kind {
			case "add":
				verb = "Write "
			case "delete":
				verb = "Delete "
			}
			report.add(said(verb + change.Path))
		}
	}
	if item.Status == "failed" || item.Status == "declined" {
		report.add(noted(item.Status, cmp.Or(item.Error.Message, item.Command, item.Tool, item.Type)))
	}
	return report
}
