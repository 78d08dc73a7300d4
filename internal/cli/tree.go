package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lodestar/internal/ops/report"
	"lodestar/internal/ops/tasks"
)

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "lodestar",
		Short: "Coordinate coding agents in one git repository",
		Long: `Lodestar lets many coding agents work in one git repository. It splits a plan, such as a Markdown file, into
tasks, and collects the agents' checked work on a branch. Main changes only when the finished plan is merged.
Plans and progress are kept in git, under refs/lodestar/.

With no command it shows the status and what to do next.`,
		SilenceErrors: true, SilenceUsage: true, SuggestionsMinimumDistance: 2,
	}
	root.PersistentPreRunE = a.withdrawKeysInWorker
	root.SetArgs(append([]string{}, a.args...))
	root.SetIn(a.in)
	root.SetOut(a.out)
	root.SetErr(a.err)
	plainHelp := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		prepareHelp(cmd)
		if a.json {
			a.printExplanation(explanation{cmd.CommandPath(), cmd.Short, cmd.Long, cmd.UsageString()})
		} else {
			plainHelp(cmd, args)
		}
	})
	a.addFlags(root.PersistentFlags())
	a.completeFlag(root, "agent", "agent")
	wantsVersion := root.Flags().Bool("version", false, "print the version and the commit")
	// Agents start the program thousands of times, so only the commands that the arguments name are built.
	for _, c := range commands() {
		words := strings.Split(c.info().Name, ".")
		group := a.group(root, words[:len(words)-1])
		if group != root && !a.mayMean(group) {
			continue
		}
		cmd := &cobra.Command{Use: words[len(words)-1], Short: c.info().Summary}
		if c.info().Name == tasks.TaskCreate.Name {
			cmd.Aliases = []string{"add"}
		}
		if a.mayMean(cmd) {
			c.build(a, cmd)
		} else {
			cmd.Run = func(*cobra.Command, []string) {} // keeps it in its group's help
		}
		group.AddCommand(cmd)
		if c.info().Name == report.Status.Name {
			root.Args, root.RunE = unknownCommand, func(cmd *cobra.Command, args []string) error {
				if *wantsVersion {
					a.printVersion()
					return nil
				}
				status := &cobra.Command{Use: "status"}
				c.build(a, status)
				status.SetContext(cmd.Context())
				return status.RunE(status, args)
			}
		}
	}
	root.AddCommand(a.versionCommand())
	return root
}

// addFlags adds the flags that every command takes.
func (a *app) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&a.json, "json", false, "print one JSON document")
	flags.BoolVar(&a.schema, "schema", false, "print the JSON Schema of the command's JSON output")
	flags.BoolVar(&a.explain, "explain", false, "explain the command in a few lines")
	flags.StringArrayVarP(&a.dirs, "directory", "C", nil, "run as if started in `DIR`")
	flags.StringVar(&a.agent, "agent", "", "the acting agent's `NAME` or id (default $LODESTAR_AGENT)")
}

// mayMean reports whether the arguments may name a command or a group.
func (a *app) mayMean(cmd *cobra.Command) bool {
	return a.mayName(cmd.Use) || slices.ContainsFunc(cmd.Aliases, a.mayName)
}

func (a *app) mayName(word string) bool {
	return slices.Contains(a.args, word) || slices.Contains(a.args, cobra.ShellCompRequestCmd)
}

// group returns the command that holds a noun's verbs, making it if need be.
func (a *app) group(root *cobra.Command, words []string) *cobra.Command {
	if len(words) == 0 {
		return root
	}
	for _, cmd := range root.Commands() {
		if cmd.Name() == words[0] {
			return cmd
		}
	}
	group := &cobra.Command{
		Use: words[0], Short: groupSummary(words[0]), Args: unknownCommand, SuggestionsMinimumDistance: 2,
	}
	if words[0] == "task" {
		group.Aliases = []string{"step"}
	}
	group.RunE = func(cmd *cobra.Command, _ []string) error { return a.runGroup(cmd) }
	root.AddCommand(group)
	return group
}

func (a *app) runGroup(group *cobra.Command) error {
	var verbs, lines []string
	for _, cmd := range group.Commands() {
		verbs, lines = append(verbs, cmd.Name()), append(lines, cmd.CommandPath()+": "+cmd.Short)
	}
	switch {
	case a.explain:
		path := group.CommandPath()
		a.printExplanation(explanation{path, group.Short, strings.Join(lines, "\n"), path + " COMMAND"})
		return nil
	case a.json || a.schema:
		return fmt.Errorf("%s needs a command: %s", group.CommandPath(), strings.Join(verbs, ", "))
	}
	return group.Help()
}

func unknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("%s has no command %q: the nearest is %q", cmd.CommandPath(), args[0], near[0])
	}
	return fmt.Errorf("%s has no command %q", cmd.CommandPath(), args[0])
}
