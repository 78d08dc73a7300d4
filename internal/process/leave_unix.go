//go:build unix

package process

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Detach starts cmd in a session of its own, at a low priority.
func Detach(cmd *exec.Cmd) error {
	// Go opens its own files close-on-exec, but would pass on any further pipe or lock that our caller gave us.
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	// Not the lowest priority: packing refs holds locks that writers wait for. On Linux only a group names all threads.
	_ = syscall.Setpriority(syscall.PRIO_PGRP, cmd.Process.Pid, 10)
	return nil
}

// Become replaces this process by cmd, which so gets its signals and its streams. It returns only on failure.
func Become(cmd *exec.Cmd) (exit int, err error) {
	if cmd.Dir != "" {
		if err := os.Chdir(cmd.Dir); err != nil {
			return 0, err
		}
	}
	return 0, syscall.Exec(cmd.Path, cmd.Args, cmd.Env)
}
