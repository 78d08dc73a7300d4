package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"lodestar/internal/cli"
)

// tour returns command lines that take a fixture from the start of its plan to the merge of another. Each has to
// succeed. The task work/t is the one at which the fixture has grown, and CURSOR stands for the last one printed.
func tour() []string {
	return slices.Concat(tourOfPlans(), tourOfReads(), tourOfTasks(), tourOfFlows(), tourOfTheEnd())
}

func tourOfPlans() []string {
	return []string{
		"init", "config get", "config set flow.attempts 5", "config import ../settings.yaml", "trust",
		"plan lint ../work.yaml", "plan add ../work.yaml --id copy", "plan validate copy", "plan start copy",
		"plan update copy ../edited.yaml", "plan pause copy", "plan resume copy", "plan refresh copy",
		"plan abandon copy", "plan reopen copy", "plan abandon copy", "plan create --id empty --title Empty",
	}
}

func tourOfReads() []string {
	return []string{
		"status", "log --limit 0", "search part", "review --limit 0", "doctor", "ask list",
		"export snapshot", "export spec --plan work", "board --export ../board.html",
		"plan list --limit 0", "plan show work --limit 0", "agent list --limit 0", "agent brief --task work/t",
		"task list --limit 0", "task graph --format dot", "task next", "task show work/t", "task context work/t",
		"handoff list work/t --limit 0", "worktree list", "worktree path work",
	}
}

func tourOfTasks() []string {
	return []string{
		"agent join --name bob", "msg send --to task:work/t --text Hello --agent bob", "msg thread work/t --limit 0",
		"msg send --to agent:ada --text Hello --agent bob", "msg inbox --limit 0 --agent ada", "msg ack CURSOR --agent ada",
		"handoff put work/t --kind note --body Hello --agent bob", "handoff get work/t --kind note",
		"agent leave --agent bob",
		"task create --plan work --id extra --title Extra --depends-on t", "task move work/extra --plan empty",
		"task update work/t --priority 1", "task cancel work/t --reason Unneeded", "task reopen work/t --reason Needed",
		"task claim work/t --agent ada", "task renew work/t --agent ada", "agent heartbeat --doing Work --agent ada",
		"task save work/t --summary Begun --next-action Finish --agent ada", "task release work/t --agent ada",
		"task claim work/t --agent ada", "task ask work/t --text Which --agent ada", "task answer work/t --text This",
		"task claim work/t --worktree --agent ada", "task tick work/t --all --agent ada", "check work/t", "diff work/t",
		"task done work/t --agent ada", "task reject work/t --reason Again",
		"task claim work/t --agent ada", "task tick work/t --all --agent ada", "task done work/t --agent ada",
		"task verify work/t",
	}
}

func tourOfFlows() []string {
	return []string{
		"flow add ../flow.yaml", "flow list", "flow start --plan work --name notes", "flow status --plan work",
		"flow prompt --plan work", "flow stop --plan work", "flow resume --plan work",
		"flow submit --plan work --body Written --agent ada", "flow replay --plan work --from write",
		"flow trace --plan work",
	}
}

func tourOfTheEnd() []string {
	return []string{
		"task approve small/step-1", "run small -- git config user.name", "merge small", "why main",
		"import ../work.yaml", "worktree prune", "setup agents-md --dry-run", "sync", "gc", "uninstall --yes",
	}
}

// notToured says why a command is not on the tour.
func notToured() map[string]string {
	return map[string]string{
		"version":     "it is the start-up that is taken off the others",
		"ask allow":   "it needs a waiting worker, and writes one local file",
		"ask deny":    "it needs a waiting worker, and writes one local file",
		"config edit": "it is config import with an editor",
		"hook":        "it needs a host's session, and does the work of task context and task renew",
		"mcp serve":   "its tools are the operations of the other commands",
		"watch":       "it needs a terminal, and reads what board does",
	}
}

// programCommands lists the commands as the program does.
var programCommands = sync.OnceValue(func() (names []string) {
	for _, leaf := range cli.Describe().Leaves() {
		names = append(names, strings.TrimPrefix(leaf.Path, "lodestar "))
	}
	return names
})

// checkGrowthCoverage makes sure that each command is either on the tour or excused from it.
func checkGrowthCoverage() error {
	accounted := notToured()
	for _, line := range tour() {
		accounted[commandOf(line)] = "it is on the tour"
	}
	for _, name := range programCommands() {
		if accounted[name] == "" {
			return fmt.Errorf("add %q to tour in tools/bench/growth_tour.go, or to notToured with a reason", name)
		}
		delete(accounted, name)
	}
	for name := range accounted {
		return fmt.Errorf("tools/bench/growth_tour.go names %q, which is no command", name)
	}
	return nil
}
