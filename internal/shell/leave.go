package shell

import (
	"context"
	"io"
	"os"
	"os/exec"

	"lodestar/internal/gitcmd"
	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/process"
	"lodestar/internal/randid"
)

// RunAndLeave runs the Line of a command in its Dir and with its Env, and lets what that starts in the background live
// on. Output goes to a file, since a server would die of writing to a pipe that nobody reads any more. If ctx is
// cancelled or this process dies before the command has ended, nothing lives on.
func RunAndLeave(ctx context.Context, c Command, logPath string) (Result, process.Remains, error) {
	log, err := gitfile.OpenFile(logPath, os.O_RDWR|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return Result{}, process.Remains{}, err
	}
	defer func() { _ = log.Close() }() // only others write to it
	mark := "LODESTAR_LEFT_" + randid.New(12) + "=1"
	cmd := exec.Command("sh", "-c", c.Line)
	cmd.Dir = c.Dir
	cmd.Env = append(process.Unmarked(gitcmd.Environ()), mark)
	cmd.Env = append(cmd.Env, c.Env...)
	cmd.Stdout, cmd.Stderr = log, log
	group, err := process.Start(cmd, true)
	if err != nil {
		return Result{}, process.Remains{}, err
	}
	defer group.Kill()
	defer context.AfterFunc(ctx, func() {
		group.Kill()
		_ = cmd.Process.Kill() // it may have left its group
	})()
	_ = cmd.Wait() // the process state says how it ended
	if err := ctx.Err(); err != nil {
		return Result{}, process.Remains{}, err
	}
	remains := process.Remains{Group: group.Release(), Mark: mark}
	return Result{Exit: cmd.ProcessState.ExitCode(), Output: tailOf(log)}, remains, nil
}

// tailOf returns the end of what a file holds now, as far as it can be read.
func tailOf(file *os.File) string {
	var tail Tail
	if info, err := file.Stat(); err == nil {
		_, _ = io.Copy(&tail, io.NewSectionReader(file, 0, info.Size()))
	}
	return tail.String()
}
