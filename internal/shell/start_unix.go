//go:build unix

package shell

import (
	"os/exec"
	"syscall"
)

// start starts cmd in a process group of its own, and returns what kills that group.
func start(cmd *exec.Cmd) (killAll func(), err error) {
	kill := func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.SysProcAttr, cmd.Cancel = &syscall.SysProcAttr{Setpgid: true}, kill
	return func() { _ = kill() }, cmd.Start()
}
