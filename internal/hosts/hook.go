package hosts

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode"
)

// Event is a moment at which a host runs lodestar hook.
type Event string

// The events.
const (
	// SessionStart is also a resumption, and the end of a compaction.
	SessionStart Event = "session-start"
	PostToolUse  Event = "post-tool-use"
)

// HookInput is what Claude Code tells a hook.
type HookInput struct {
	Session string `json:"session_id"`
	// SubAgent is empty in the session's main conversation.
	SubAgent  string          `json:"agent_id"`
	Dir       string          `json:"cwd"`
	Tool      string          `json:"tool_name"`
	ToolInput json.RawMessage `json:"tool_input"`
}

// showsIdentity reports whether only an agent itself has reason to run an operation as that agent. Anyone may read
// as another, or release a dead agent's task.
func showsIdentity(op string) bool {
	operations := []string{"agent_join", "agent_heartbeat", "task_claim", "task_renew", "task_tick", "task_save"}
	return slices.Contains(operations, op)
}

// ActedAs returns the agents that the tool call worked as. An empty name is a command that named none.
func (in HookInput) ActedAs() (names []string) {
	var args struct{ Agent, Name, Command string }
	_ = json.Unmarshal(in.ToolInput, &args) // other tools have other arguments
	if op, ok := strings.CutPrefix(in.Tool, "mcp__"+serverName+"__"); ok && showsIdentity(op) {
		// The server does not guess an agent from a directory.
		if name := cmp.Or(args.Name, args.Agent); name != "" {
			return []string{name}
		}
	}
	if !strings.Contains(args.Command, "lodestar") {
		return nil
	}
	var exported string
	for _, words := range shellCommands(args.Command) {
		var inline string
		for len(words) > 0 && (strings.Contains(words[0], "=") || words[0] == "env" || words[0] == "export") {
			if name, ok := strings.CutPrefix(words[0], "LODESTAR_AGENT="); ok {
				inline = name
			}
			words = words[1:]
		}
		if len(words) == 0 {
			exported = cmp.Or(inline, exported)
		} else if op, name := readCommand(words); showsIdentity(op) {
			names = append(names, cmp.Or(name, inline, exported))
		}
	}
	return names
}

// readCommand returns the operation of a lodestar command line, and the agent that its flags name.
func readCommand(words []string) (op, agent string) {
	if strings.TrimSuffix(path.Base(words[0]), ".exe") != "lodestar" {
		return "", ""
	}
	var verbs []string
	flags := map[string]string{}
	for i := 1; i < len(words); i++ {
		switch flag, value, joined := strings.Cut(words[i], "="); {
		case slices.Contains([]string{"--help", "-h", "--explain", "--schema"}, flag):
			return "", ""
		case slices.Contains([]string{"--agent", "--name", "-C", "--directory"}, flag):
			if !joined && i+1 < len(words) {
				i++
				value = words[i]
			}
			flags[flag] = value
		case !strings.HasPrefix(flag, "-") && len(verbs) < 2:
			verbs = append(verbs, flag)
		}
	}
	return strings.Replace(strings.Join(verbs, "_"), "step_", "task_", 1), cmp.Or(flags["--name"], flags["--agent"])
}

// shellCommands splits a shell line into the words of its commands. It expands nothing: a name that it misreads is
// no agent's.
func shellCommands(line string) (commands [][]string) {
	var words []string
	var word strings.Builder
	var quote rune
	for _, r := range strings.ReplaceAll(line, "\\\n", " ") + "\n" {
		switch ends := strings.ContainsRune(";&|()\n", r); {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote != 0 || !ends && !unicode.IsSpace(r):
			word.WriteRune(r)
		default:
			if word.Len() > 0 {
				words = append(words, word.String())
				word.Reset()
			}
			if ends && len(words) > 0 {
				commands, words = append(commands, words), nil
			}
		}
	}
	return commands
}
