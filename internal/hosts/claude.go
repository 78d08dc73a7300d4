package hosts

import (
	"encoding/json"
	"path/filepath"
	"strings"
)

// claudeLocal holds one person's settings. Permissions go there, since they name a path on this machine and are
// nobody else's decision.
const claudeLocal = ".claude/settings.local.json"

// everydayCalls are what an agent needs to take a task and finish it. None merges, syncs or changes settings.
func everydayCalls() []string {
	return []string{
		"status", "agent join", "agent brief", "agent heartbeat", "agent leave",
		"task next", "task list", "task show", "task context", "task create", "task claim", "task renew",
		"task release", "task tick", "task save", "task ask", "task done", "task verify", "diff",
		"msg send", "msg inbox", "msg thread", "msg ack", "handoff get", "handoff put", "flow prompt", "flow submit",
	}
}

// claudePermissions lets Claude Code use Lodestar, and work in the directory of worktrees, without asking.
func claudePermissions(worktrees string) []piece {
	// As a command, check could also sign off for a person.
	rules := []string{"mcp__lodestar__check", "Bash(lodestar plan show *)", "Bash(lodestar plan lint *)"}
	for _, call := range everydayCalls() {
		rules = append(rules, "Bash(lodestar "+call+" *)", "mcp__lodestar__"+strings.ReplaceAll(call, " ", "_"))
	}
	all := []piece{
		{".claude/.gitignore", ignored{"/settings.local.json"}},
		// Claude Code reports a command as failed if its shell's directory is gone afterwards.
		{claudeLocal, jsonEntry{parents: []string{"env"}, key: "LODESTAR_KEEP_CWD", value: `"1"`}},
	}
	if worktrees != "" {
		all = append(all, claudePermission("additionalDirectories", worktrees))
		rules = append(rules, "Read("+everythingIn(worktrees)+")", "Edit("+everythingIn(worktrees)+")")
	}
	for _, rule := range rules {
		all = append(all, claudePermission("allow", rule))
	}
	return all
}

func claudePermission(list, text string) piece {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // Claude Code rewrites the file without such escapes.
	_ = encoder.Encode(text)     // A string always has a JSON form.
	value := strings.TrimSpace(encoded.String())
	return piece{claudeLocal, jsonEntry{parents: []string{"permissions", list}, mention: value, value: value}}
}

// everythingIn returns a rule's pattern for an absolute directory. It is read as in .gitignore, begins with two
// slashes, and has /c for the drive C:.
func everythingIn(dir string) string {
	if drive, isDrive := strings.CutSuffix(filepath.VolumeName(dir), ":"); isDrive {
		dir = "/" + strings.ToLower(drive) + dir[len(drive)+1:]
	}
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`)
	return "/" + escape.Replace(filepath.ToSlash(dir)) + "/**"
}

// ignored is a pattern in a .gitignore file.
type ignored struct{ pattern string }

// lines returns the pattern under a comment, which tells it from a person's own.
func (i ignored) lines(text string) string {
	return inStyleOf(text, "# Written by lodestar setup.\n"+i.pattern+"\n")
}

func (i ignored) add(text string) (string, error) {
	if strings.Contains(text, i.lines(text)) {
		return text, nil
	}
	return i.lines(text) + text, nil
}

func (i ignored) remove(text string) (string, error) {
	return strings.Replace(text, i.lines(text), "", 1), nil
}
