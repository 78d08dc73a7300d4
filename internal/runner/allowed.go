package runner

import (
	"strings"

	"lodestar/internal/ops"
)

// allowedCommands tells a host's worker which commands it may run. A plain command is held to no list.
func (j *job) allowedCommands(w worker) string {
	if w.kind() != ops.HostWorker {
		return ""
	}
	permissions := j.team.Permissions.For(w.Host)
	text := "\nALLOWED COMMANDS\nYou may run these, each with any further arguments, and cannot count on any other: " +
		strings.Join(permissions.Allowed(j.team.Checks), ", ") + ".\n"
	if len(permissions.Denied) > 0 {
		text += "These are always refused: " + strings.Join(permissions.Denied, ", ") + ".\n"
	}
	return text
}
