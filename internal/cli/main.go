// Package cli is the command line. Each command parses its flags into a request, calls one operation, and prints the
// reply. It holds no rules.
package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"reflect"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"lodestar/internal/notify"
	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
)

// Main runs the program with the process's arguments and streams, and returns its exit status.
func Main() int {
	if notify.IsSender(os.Args[1:]) {
		return report.SendNotices(os.Stdin)
	}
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
		return a.exit
	}
	if cmd, err := root.ExecuteContextC(ctx); err != nil {
		a.usage(cmd, err)
	}
	return a.exit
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
	env.Notify = notify.Wake
	if env.Agent == "" {
		env.Agent = os.Getenv("LODESTAR_AGENT")
	}
	if os.Getenv("LODESTAR_KEEP_CWD") == "1" {
		env.KeepDir, _ = os.Getwd() // one that is gone cannot be kept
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
