// Package shell runs the user's commands. Unless it is asked to leave them, none of their processes outlives the run.
package shell

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"time"

	"lodestar/internal/gitcmd"
	"lodestar/internal/process"
	"lodestar/internal/secret"
)

// Command is a line for the shell.
type Command struct {
	Line, Dir string
	// Env holds further NAME=value pairs, and Input is the standard input.
	Env   []string
	Input string
	// Timeout of 0 means none.
	Timeout time.Duration
	// Apart keeps the standard error out of Result.Output, for a command whose answer is read.
	Apart bool
	// Copy, if set, gets all of Result.Output as it comes, and unmasked.
	Copy io.Writer
}

// Result is how a command ended.
type Result struct {
	// Exit is -1 if the command was killed.
	Exit     int
	TimedOut bool
	// Output is the end of its standard output and error, where the cause of a failure usually is.
	Output string
	// Errors is the end of its standard error, if that was kept apart.
	Errors string
}

// OK reports whether the command succeeded.
func (r Result) OK() bool { return r.Exit == 0 && !r.TimedOut }

// keptOutput bounds Result.Output, in bytes.
const keptOutput = 8 << 10

// Run runs a command to its end. It fails only if the command cannot be started, or ctx is cancelled.
func Run(ctx context.Context, c Command) (Result, error) {
	limited := ctx
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, c.Timeout)
		defer cancel()
	}
	var output, diagnostics Tail
	cmd := exec.Command("sh", "-c", c.Line)
	cmd.Dir = c.Dir
	cmd.Env = append(gitcmd.Environ(), c.Env...)
	cmd.Stdin = strings.NewReader(c.Input)
	cmd.Stdout, cmd.Stderr = &output, &output
	if c.Copy != nil {
		cmd.Stdout = io.MultiWriter(&output, c.Copy)
		cmd.Stderr = cmd.Stdout
	}
	if c.Apart {
		cmd.Stderr = &diagnostics
	}
	// A process left in the background may hold the output open; it is not waited for.
	cmd.WaitDelay = 200 * time.Millisecond
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	// Build tools keep daemons on purpose.
	group, err := process.Start(cmd, true)
	if err != nil {
		return Result{}, err
	}
	defer context.AfterFunc(limited, func() {
		group.Kill()
		_ = cmd.Process.Kill() // it may have left its group
	})()
	_ = cmd.Wait() // the process state says how it ended
	group.Kill()
	exit := cmd.ProcessState.ExitCode()
	timedOut := exit != 0 && errors.Is(limited.Err(), context.DeadlineExceeded)
	return Result{Exit: exit, TimedOut: timedOut, Output: output.String(), Errors: diagnostics.String()}, ctx.Err()
}

// Tail keeps the end of what is written to it. It masks credentials before it cuts, so that no part of one is left.
type Tail struct {
	masker secret.Stream
	data   []byte
	cut    bool
}

func (t *Tail) Write(p []byte) (int, error) {
	t.data = append(t.data, t.masker.Next(p)...)
	if len(t.data) > 2*keptOutput {
		t.data = append(t.data[:0], t.data[len(t.data)-keptOutput:]...)
		t.cut = true
	}
	return len(p), nil
}

func (t *Tail) String() string {
	all := string(t.data) + t.masker.Rest()
	text := strings.ToValidUTF8(all[max(0, len(all)-keptOutput):], "\uFFFD")
	if t.cut || len(all) > keptOutput {
		return "[…]\n" + text
	}
	return text
}

// LastLines returns the last lines of a command's output.
func LastLines(output string, n int) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
