//go:build unix

package gitcmd

import (
	"os/exec"
	"syscall"
	"time"
)

// MostRefspecs is how many refspecs surely fit on one command line.
const MostRefspecs = 2000

// configure makes cancellation a SIGTERM, on which git removes its lock files.
func configure(cmd *exec.Cmd, g Git) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: g.OwnGroup && !g.noTerminal, Setsid: g.noTerminal}
	cmd.Cancel = func() error {
		// Git's transport helper and ssh would outlive it, and go on with a push that was given up.
		if g.noTerminal && syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) == nil {
			return nil
		}
		return cmd.Process.Signal(syscall.SIGTERM)
	}
	cmd.WaitDelay = 5 * time.Second
}
