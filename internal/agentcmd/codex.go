package agentcmd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// codex is OpenAI's Codex CLI.
type codex struct{}

func (codex) Name() string    { return "codex" }
func (codex) Program() string { return "codex" }

func (codex) NewReader() Reader { return &codexReader{codexUsage: codexUsage{began: time.Now()}} }

func (codex) Abilities() Abilities { return Abilities{Resumes: true, LiveTokens: true} }

const codexSandboxNote = "Your shell is in a sandbox without network, where .git is read-only. " +
	"Report to Lodestar with its MCP tools, since its commands cannot write from there."

// Launch implements Host. Codex takes no list of commands. Its sandbox is what stops a push, a stash or a merge.
func (c codex) Launch(job Job) (Launch, error) {
	argv := []string{c.Program(), "exec", "--json", "-c", codexServer(job)}
	argv = append(argv, job.unless("--cd", job.Dir, "-C")...)
	instructions := job.Standing
	sandbox := job.unless("--sandbox", "workspace-write",
		"-s", "--approve-for-me", "--dangerously-bypass-approvals-and-sandbox")
	if sandbox != nil {
		argv = append(argv, sandbox...)
		// Nobody is there to let a command out of the sandbox, so the model is not offered that.
		argv = append(argv, "-c", `approval_policy="never"`)
		instructions = strings.TrimSpace(instructions + "\n\n" + codexSandboxNote)
	}
	for _, dir := range job.Permissions.Writable {
		argv = append(argv, "--add-dir", dir)
	}
	// A login shell may reset PATH, and so lose the toolchains.
	argv = append(argv, "-c", "allow_login_shell=false")
	if instructions != "" {
		argv = append(argv, "-c", "developer_instructions="+tomlString(instructions))
	}
	if job.Resume != "" {
		// The subcommand knows only some of the options, so the user's go before it.
		return Launch{Stdin: job.Prompt, Argv: slices.Concat(argv, job.Args, []string{"resume", job.Resume, "-"})}, nil
	}
	return Launch{Stdin: job.Prompt, Argv: slices.Concat(argv, []string{"-"}, job.Args)}, nil
}

// codexServer returns the setting for Lodestar's MCP server. The sandbox makes .git read-only, so only the server,
// which runs outside it, can write state. It gets no variable that is not named, and it needs the SSH agent to push in
// shared mode.
func codexServer(job Job) string {
	passed := slices.Concat(slices.Sorted(maps.Keys(job.environment())), []string{"SSH_AUTH_SOCK"}, job.CheckEnv)
	return fmt.Sprintf(`mcp_servers.lodestar={command=%s,args=["mcp","serve"],env_vars=%s,enabled_tools=%s,`+
		`default_tools_approval_mode="approve",required=true,tool_timeout_sec=1800}`,
		tomlString(job.Lodestar), tomlStrings(distinct(passed)), tomlStrings(WorkerTools()))
}

type codexEvent struct {
	Type, Message string

	ThreadID string `json:"thread_id"`
	Error    struct{ Message string }
	Usage    Usage
	Item     codexItem
}

type codexItem struct {
	Type, Text, Message, Command, Status, Server, Tool, Query string

	ExitCode  int    `json:"exit_code"`
	Output    string `json:"aggregated_output"`
	Changes   []struct{ Path, Kind string }
	Arguments toolInput
	Error     struct{ Message string }
}

type codexReader struct {
	outcome
	codexUsage
}

func (r *codexReader) Line(line []byte) Report {
	var event codexEvent
	if !decode(line, &event) {
		return verbatim(line)
	}
	switch event.Type {
	case "thread.started":
		r.thread = event.ThreadID
		report := said("Started")
		report.Session = event.ThreadID
		return report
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
		// Errors before this were attempts that Codex repeated.
		r.failure = ""
		return Report{Usage: r.reach(event.Usage)}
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
		return said("Run " + item.script())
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
			report = noted("failed", fmt.Sprintf("%s: exit status %d", item.script(), item.ExitCode))
			if isDenied(item.script()) || strings.Contains(strings.ToLower(item.Output), "read-only file system") {
				// Codex does not tell the sandbox's refusals from other failures.
				report.Refused = []string{item.script()}
			}
			return report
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

// script returns a command without the shell that Codex puts around it, unless it has quotes of its own.
func (item codexItem) script() string {
	_, rest, _ := strings.Cut(item.Command, " ")
	option, quoted, _ := strings.Cut(rest, " ")
	script := strings.TrimSuffix(strings.TrimPrefix(quoted, "'"), "'")
	if option != "-c" && option != "-lc" || strings.Contains(script, "'") {
		return item.Command
	}
	return script
}
