package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// helpSection is a heading in a list of commands, and the commands under it, the most used first.
type helpSection struct {
	title    string
	commands []string
}

// helpSections sorts the commands below path by who uses them. It returns nil for a list that is short enough to go
// without headings.
func helpSections(path string) []helpSection {
	switch path {
	case "lodestar":
		return []helpSection{
			{"Get a plan done", []string{"run", "status", "merge", "watch", "board", "plan", "import", "setup", "init"}},
			{"Review the work", []string{"review", "diff", "check", "ask", "log", "why", "search"}},
			{"For agents", []string{"task", "agent", "msg", "handoff", "flow", "mcp", "hook"}},
			{"For teams and CI", []string{"sync", "trust", "export"}},
			{"Upkeep", []string{"config", "doctor", "worktree", "gc", "uninstall", "completion", "help"}},
		}
	case "lodestar task":
		return []helpSection{
			{"See and organise tasks", []string{"list", "show", "create", "update", "cancel", "reopen", "move", "graph"}},
			{"Review the work", []string{"approve", "reject", "answer", "verify"}},
			{"For agents", []string{"next", "claim", "tick", "done", "save", "ask", "context", "renew", "release"}},
		}
	case "lodestar plan":
		return []helpSection{
			{"See plans", []string{"list", "show"}},
			{"Add and start a plan", []string{"add", "lint", "create", "validate", "start"}},
			{"Change a plan", []string{"update", "refresh", "pause", "resume", "abandon", "reopen"}},
		}
	}
	return nil
}

// prepareHelp gives cmd what only its help needs, so that no other run of the program pays for it.
func prepareHelp(cmd *cobra.Command) {
	if !cmd.HasParent() {
		cmd.Long += companionHelp(cmd)
	}
	var blocks []string
	for _, example := range examples(cmd.CommandPath()) {
		blocks = append(blocks, "  # "+example.Purpose+"\n  "+example.Line)
	}
	cmd.Example = strings.Join(blocks, "\n\n")
	if helpSections(cmd.CommandPath()) != nil {
		cmd.SetUsageFunc(printSectionedUsage)
	}
}

// printSectionedUsage stands in for cobra's usage text, whose groups can only be in alphabetical order.
func printSectionedUsage(cmd *cobra.Command) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage:\n  %s COMMAND [flags]\n", cmd.CommandPath())
	if len(cmd.Aliases) > 0 {
		fmt.Fprintf(&text, "\nAliases:\n  %s\n", cmd.NameAndAliases())
	}
	if cmd.HasExample() {
		fmt.Fprintf(&text, "\nExamples:\n%s\n", cmd.Example)
	}
	summaries := map[string]string{}
	for _, sub := range cmd.Commands() {
		summaries[sub.Name()] = sub.Short
	}
	for _, section := range helpSections(cmd.CommandPath()) {
		fmt.Fprintf(&text, "\n%s:\n", section.title)
		for _, name := range section.commands {
			fmt.Fprintf(&text, "  %-11s %s\n", name, summaries[name])
		}
	}
	fmt.Fprintf(&text, "\nFlags:\n%s", cmd.LocalFlags().FlagUsages())
	if cmd.HasAvailableInheritedFlags() {
		fmt.Fprintf(&text, "\nGlobal Flags:\n%s", cmd.InheritedFlags().FlagUsages())
	}
	fmt.Fprintf(&text, "\nUse \"%s COMMAND --help\" for more about a command.\n", cmd.CommandPath())
	_, err := fmt.Fprint(cmd.OutOrStderr(), text.String())
	return err
}
