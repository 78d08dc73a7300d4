// Package hosts writes Lodestar into the project files of agent programs, and takes it out again. It edits text in
// place, so that every byte that is not Lodestar's stays as it was.
package hosts

import (
	"slices"

	"lodestar/internal/prompt/guide"
)

// Host is an agent program, or the AGENTS.md convention that many of them follow.
type Host string

// The hosts.
const (
	AgentsMD Host = "agents-md"
	Claude   Host = "claude"
	Codex    Host = "codex"
	Gemini   Host = "gemini"
	OpenCode Host = "opencode"
	Copilot  Host = "copilot"
)

// All lists the hosts.
func All() []Host { return []Host{AgentsMD, Claude, Codex, Gemini, OpenCode, Copilot} }

// Advice says what a person still has to do before the host uses its new settings, if anything.
func (h Host) Advice() string {
	switch h {
	case Claude:
		return "Claude Code asks at its next start whether to use the lodestar MCP server."
	case Codex:
		return "Codex reads .codex/config.toml only in a project that it was told to trust."
	case Gemini:
		return "Gemini CLI reads .gemini/settings.json only in a folder that it was told to trust."
	case Copilot:
		return "Copilot CLI reads .mcp.json only in a folder that it was told to trust."
	}
	return ""
}

// piece is one thing that a host needs in one file.
type piece struct {
	// path is relative to the checkout, with slashes.
	path string
	editor
}

// editor puts a piece into a file's text and takes it out. The text has no byte order mark, and is empty for a file
// that does not exist or holds nothing else. Both methods return errEdited to leave a person's version alone.
type editor interface {
	add(text string) (string, error)
	remove(text string) (string, error)
}

const (
	serverName   = "lodestar"
	sharedSkills = ".agents/skills"
)

func (h Host) contractFile() string {
	switch h {
	case Claude:
		return "CLAUDE.md"
	case Gemini:
		return "GEMINI.md"
	}
	return "AGENTS.md"
}

// pieces lists what the host needs in a checkout. exists reports whether that has a file.
func (h Host) pieces(c Checkout, exists func(path string) bool) []piece {
	all := []piece{{h.contractFile(), contract{h}}}
	mcpJSON := piece{".mcp.json", jsonEntry{
		parents: []string{"mcpServers"}, key: serverName,
		value: `{"type":"stdio","command":"lodestar","args":["mcp","serve"]}`,
	}}
	switch h {
	case AgentsMD:
		return all
	case Claude:
		all = append(all, mcpJSON, claudeHook("SessionStart", SessionStart), claudeHook("PostToolUse", PostToolUse))
		roles := slices.DeleteFunc(claudeAgents(), func(role piece) bool { return !c.Roles && !exists(role.path) })
		return slices.Concat(all, claudePermissions(c.Worktrees), skills(".claude/skills"), roles)
	case Codex:
		all = append(all, piece{".codex/config.toml", codexEntry{}})
	case Gemini:
		all = append(all, piece{".gemini/settings.json", jsonEntry{
			parents: []string{"mcpServers"}, key: serverName, value: `{"command":"lodestar","args":["mcp","serve"]}`,
		}})
	case OpenCode:
		all = append(all, openCodeEntries(exists)...)
	case Copilot:
		all = append(all, mcpJSON)
	}
	return append(all, skills(sharedSkills)...)
}

func skills(dir string) (all []piece) {
	for _, phase := range guide.Phases() {
		name := "lodestar-" + phase.Name
		all = append(all, piece{dir + "/" + name + "/SKILL.md", document{name, phase.When, phase.Text}})
	}
	return all
}

// claudeAgents lists Claude Code's sub-agents, one for each role.
func claudeAgents() (all []piece) {
	for _, role := range guide.Roles() {
		name := "lodestar-" + role.Name
		all = append(all, piece{".claude/agents/" + name + ".md", document{name, role.When, role.Text}})
	}
	return all
}

// claudeHook runs for every source and tool, having no matcher. The settings are shared with people who may lack
// Lodestar, and their sessions must not show an error at each step.
func claudeHook(name string, event Event) piece {
	command := "lodestar hook " + string(event)
	return piece{".claude/settings.json", jsonEntry{
		parents: []string{"hooks", name}, mention: command,
		value: `{"hooks":[{"type":"command","command":"` + command + ` 2>/dev/null || true","timeout":10}]}`,
	}}
}

// openCodeEntries adds to whichever of OpenCode's two files the project uses, and removes from both.
func openCodeEntries(exists func(string) bool) []piece {
	entry := jsonEntry{
		parents: []string{"mcp"}, key: serverName, value: `{"type":"local","command":["lodestar","mcp","serve"]}`,
		// OpenCode writes this key into a file that lacks it.
		blank: `{"$schema":"https://opencode.ai/config.json"}`,
	}
	used, other := "opencode.json", "opencode.jsonc"
	if exists(other) {
		used, other = other, used
	}
	return []piece{{used, entry}, {other, onlyRemoved{entry}}}
}

// onlyRemoved is a piece in a place where it may once have been put.
type onlyRemoved struct{ editor }

func (onlyRemoved) add(text string) (string, error) { return text, nil }
