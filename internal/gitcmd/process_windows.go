package gitcmd

import (
	"os/exec"
	"syscall"
	"time"
)

// MostRefspecs is how many refspecs surely fit on one command line.
const MostRefspecs = 60

func configure(cmd *exec.Cmd, g Git) {
	if g.OwnGroup {
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	}
	cmd.WaitDelay = 5 * time.Second
}
