package cli

import (
	"context"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"lodestar/internal/ops"
	"lodestar/internal/ops/review"
)

// diffCommand is lodestar diff. The operation finds the change, and for a person git prints it.
type diffCommand struct{}

func (diffCommand) info() ops.Info { return review.Diff.Info }

func (c diffCommand) build(a *app, cmd *cobra.Command) {
	define[review.DiffRequest, review.DiffResult](a, cmd, c.info(), func(cmd *cobra.Command, req review.DiffRequest) {
		stat := req.Stat
		req.Stat = stat || !a.json
		reply := review.Diff.Do(cmd.Context(), a.env(), req)
		if reply.OK && !a.json {
			if err := a.printDiff(cmd.Context(), reply.Data, stat); err != nil {
				reply = ops.Refusal[review.DiffResult](err)
			}
		}
		show(a, reply, func(*printer, *review.DiffResult) {})
	})
}

// printDiff has git print a change, or its list of files, and returns once any pager has ended.
func (a *app) printDiff(ctx context.Context, res *review.DiffResult, stat bool) error {
	if len(res.Files) == 0 {
		// Standard output stays a valid patch.
		notes := newPrinter(a.err)
		notes.line("No files changed")
		return notes.flush()
	}
	var flags []string
	if stat {
		flags = append(flags, "--stat")
	}
	if os.Getenv("NO_COLOR") != "" {
		flags = append(flags, "--no-color")
	}
	// Ctrl-C is a key in a pager. If it ended this process, the shell and the pager would share the terminal.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	return review.ShowDiff(ctx, a.env(), res, flags, a.out, a.err)
}
