package ops

import (
	"slices"
	"strings"

	"lodestar/internal/agentcmd"
)

// readByWorker reports whether the reply goes to a supervisor's worker. The supervisor acts as the same agent, and its
// own hints are for a person.
func (c *Call) readByWorker() bool {
	fromSupervisor := c.Env.Supervised && !c.Env.Served
	return c.ActsUnderRun() && !fromSupervisor
}

// hintsForReader leaves out of a worker's hints the commands that it may not run.
func (c *Call) hintsForReader(hints []Next) []Next {
	if !c.readByWorker() {
		return hints
	}
	return slices.DeleteFunc(slices.Clone(hints), func(hint Next) bool { return !workerMayFollow(hint) })
}

// workerMayFollow reports whether a hint is one of a worker's tools, or a git command that mends its own files.
func workerMayFollow(hint Next) bool {
	if subcommand, isGit := strings.CutPrefix(hint.Intent, "git."); isGit {
		return slices.Contains([]string{"status", "diff", "log", "show", "rm", "mv", "restore"}, subcommand)
	}
	return slices.Contains(agentcmd.WorkerTools(), strings.ReplaceAll(hint.Intent, ".", "_"))
}
