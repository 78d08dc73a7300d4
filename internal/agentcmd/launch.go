package agentcmd

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/internal/gitcmd/gitfile"
)

// workerCalls are the Lodestar commands that a worker may call. Claiming, finishing, verifying and rewriting a task are
// left out, so that no worker passes its own work.
func workerCalls() []string {
	return []string{
		"status", "agent brief", "task show", "task context", "task list", "task tick", "task save", "task create",
		"msg send", "msg inbox", "msg thread", "msg ack", "handoff get", "handoff put", "task ask", "diff",
	}
}

// WorkerTools names workerCalls as MCP tools. It adds check, which as a command could also sign off for a person.
func WorkerTools() []string {
	tools := []string{"check"}
	for _, call := range workerCalls() {
		tools = append(tools, strings.ReplaceAll(call, " ", "_"))
	}
	return tools
}

// commands lists what the worker may run in a shell, each with any further arguments.
func (job Job) commands() []string { return job.Permissions.Allowed(job.Checks) }

// Allowed lists all that a worker with these permissions and checks may run, each with any further arguments.
func (p Permissions) Allowed(checks []string) []string {
	commands := subcommands("git", "status diff log show blame ls-files rev-parse")
	for _, call := range append(workerCalls(), "plan show", "plan lint") {
		commands = append(commands, "lodestar "+call)
	}
	for _, check := range checks {
		commands = append(commands, simpleCommands(check)...)
	}
	if !p.Strict {
		commands = slices.Concat(commands, p.Commands, p.FileCommands)
	}
	return distinct(commands)
}

// simpleCommands splits a list of commands, since hosts judge each by itself. It returns nothing for a check that a
// host's rule could read as more than it is: a comma or bracket ends a rule, a star matches anything, and the end of a
// pipe may be a bare shell.
func simpleCommands(check string) []string {
	check = strings.NewReplacer("&&", ";", "\n", ";").Replace(strings.TrimSpace(check))
	if strings.ContainsAny(check, "(){},*?|&<>$`\\#") || strings.Contains(check, ";") && strings.ContainsAny(check, `'"`) {
		return nil
	}
	var commands []string
	for command := range strings.SplitSeq(check, ";") {
		command = strings.TrimSpace(command)
		if command != "" {
			commands = append(commands, command)
		}
	}
	return commands
}

// unless returns an option unless the user's arguments have it, or one of its other names. Some hosts refuse an option
// that is given twice.
func (job Job) unless(flag, value string, others ...string) []string {
	for _, arg := range job.Args {
		if name, _, _ := strings.Cut(arg, "="); name == flag || slices.Contains(others, name) {
			return nil
		}
	}
	return []string{flag, value}
}

func (job Job) environment() map[string]string {
	env := map[string]string{}
	for _, pair := range job.Env {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env
}

// write puts a file into the job's Scratch and returns its path.
func (job Job) write(name string, content []byte) (string, error) {
	if job.Scratch == "" {
		return "", fmt.Errorf("write %s: the job has no scratch directory", name)
	}
	path, err := filepath.Abs(filepath.Join(job.Scratch, name))
	if err == nil {
		err = gitfile.WriteFile(path, content, 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("write the host's settings: %w", err)
	}
	return path, nil
}

// writeServer writes Lodestar's MCP entry in the form that Claude Code and Copilot CLI share. Only the latter
// takes tools.
func (job Job) writeServer(name string, tools []string) (string, error) {
	type server struct {
		Type    string            `json:"type"`
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Env     map[string]string `json:"env"`
		Tools   []string          `json:"tools,omitempty"`
	}
	content, err := json.Marshal(map[string]map[string]server{
		"mcpServers": {"lodestar": {"stdio", job.Lodestar, []string{"mcp", "serve"}, job.environment(), tools}},
	})
	if err != nil {
		return "", err
	}
	return job.write(name, content)
}

// tomlString quotes text for TOML, which reads JSON's escapes but wants DEL escaped too.
func tomlString(text string) string {
	quoted, _ := json.Marshal(text) // A string always has a JSON form.
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
}

func tomlStrings(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = tomlString(text)
	}
	return "[" + strings.Join(quoted, ",") + "]"
}
