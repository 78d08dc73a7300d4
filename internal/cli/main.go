// Package cli is the command line. Each command parses its flags into a request, calls one operation, and prints the
// reply. It holds no rules.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lodestar/internal/ops"
)

// Main runs the program with the process's arguments and streams, and returns its exit status.
func Main() int {
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	// Catching signals waits for threads to start, which the command need not do.
	go func() {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
		<-signals
		signal.Stop(signals) // a second Ctrl-C ends the process at once
		interrupt()
	}()
	return Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// app is one run of the program.
type app struct {
	args     []string
	in       io.Reader
	out, err io.Writer

	json, schema, explain bool
	dirs                  []string
	agent                 string

	interrupted <-chan struct{}
	exit        int
	// defined, if set, is told the types of each command that is built.
	defined func(request *form, result reflect.Type)
}

// Run runs the program, and returns its exit status. Where the arguments name a companion, that takes the process over.
func Run(ctx context.Context, args []string, in io.Reader, out, errOut io.Writer) int {
	a := &app{args: args, in: in, out: out, err: errOut, interrupted: ctx.Done()}
	root := a.root()
	if cmd := a.companionCommand(root); cmd != nil {
		a.runCompanion(cmd)
	} else if cmd, err := root.ExecuteContextC(ctx); err != nil {
		a.usage(cmd, err)
	}
	return a.exit
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "lodestar",
		Short: "Coordinate coding agents in one git repository",
		Long: `Lodestar lets many coding agents work in one git repository. Plans, progress, leases and messages are commits
under refs/lodestar/, and main changes only when a finished plan is squashed onto it.

With no command it shows the status and what to do next.`,
		SilenceErrors: true, SilenceUsage: true, SuggestionsMinimumDistance: 2,
	}
	root.SetArgs(append([]string{}, a.args...))
	root.SetIn(a.in)
	root.SetOut(a.out)
	root.SetErr(a.err)
	plainHelp := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if cmd == root {
			root.Long += companionHelp(root)
		}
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
		cmd := &cobra.Command{Use: words[len(words)-1], Short: c.info().Summary}
		if a.mayName(cmd.Use) {
			c.build(a, cmd)
		} else {
			cmd.Run = func(*cobra.Command, []string) {} // keeps it in its group's help
		}
		a.group(root, words[:len(words)-1]).AddCommand(cmd)
		if c.info().Name == ops.Status.Name {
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
	group := &cobra.Command{Use: words[0], Short: groupSummary(words[0]), Args: unknownCommand, SuggestionsMinimumDistance: 2}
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
		a.printExplanation(explanation{group.CommandPath(), group.Short, strings.Join(lines, "\n"), group.CommandPath() + " COMMAND"})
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

// usage reports a command line that could not be understood.
func (a *app) usage(cmd *cobra.Command, err error) {
	// Parsing may have stopped before it reached --json.
	a.json = a.json || slices.Contains(a.args, "--json") || slices.Contains(a.args, "--json=true")
	reply := ops.Refusal[struct{}](&ops.Error{Code: ops.Usage, Message: err.Error()})
	reply.Next = []ops.Next{{Intent: "help", Cmd: cmd.CommandPath() + " --help"}}
	show(a, reply, nil)
}

// env describes the caller to an operation.
func (a *app) env() ops.Env {
	env := ops.Env{Agent: a.agent, Lease: os.Getenv("LODESTAR_LEASE"), Stdin: a.in, Dir: a.dir(), Upkeep: startGC}
	if env.Agent == "" {
		env.Agent = os.Getenv("LODESTAR_AGENT")
	}
	if a.interactive() {
		env.Confirm = a.confirm
	}
	if a.canEdit() {
		env.Edit = a.edit
	}
	return env
}

// dir returns the absolute directory that the -C flags lead to, or "" if there are none.
func (a *app) dir() (dir string) {
	for _, step := range a.dirs {
		if filepath.IsAbs(step) {
			dir = ""
		}
		dir = filepath.Join(dir, step)
	}
	if abs, err := filepath.Abs(dir); dir != "" && err == nil {
		return abs
	}
	return dir
}
