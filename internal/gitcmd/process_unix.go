//go:build unix

package gitcmd

import (
	"os/exec"
	"syscall"
	"time"
)

// configure makes cancellation a SIGTERM, on which git removes its lock files.
func configure(cmd *exec.Cmd, ownGroup bool) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: ownGroup}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
}
