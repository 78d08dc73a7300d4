package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"syscall"
)

// ShowChange runs git diff on a change with further flags, so that the user's pager, colours and settings apply. The
// paths are as for ChangedFiles.
func (w *Workspace) ShowChange(ctx context.Context, change Change, paths, flags []string, out, errOut io.Writer) error {
	// Git reads attributes, and with them the user's diff drivers, from a checkout.
	dir := cmp.Or(w.state.Git.WorkTree(), w.LastingDir())
	args := slices.Concat([]string{"diff"}, flags, []string{"--end-of-options", change.Base, change.Head, "--"})
	for _, path := range paths {
		args = append(args, ":(top,literal)"+path)
	}
	// Ctrl-C reaches git and its pager by itself, and a pager goes on after it.
	cmd := w.gitIn(dir).Command(context.WithoutCancel(ctx), args...)
	cmd.Stdout, cmd.Stderr = out, errOut
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, ok := exit.Sys().(syscall.WaitStatus)
		if ok && status.Signaled() && (status.Signal() == syscall.SIGPIPE || status.Signal() == syscall.SIGINT) {
			return nil // the reader has seen enough
		}
	}
	if err != nil {
		return fmt.Errorf("run git diff: %w", err)
	}
	return nil
}
