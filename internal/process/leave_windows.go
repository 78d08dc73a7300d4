package process

import (
	"errors"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// Detach starts cmd away from our console, at a low priority. It gets a hidden console and not none, or each git
// that it runs would open a window.
func Detach(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP | windows.BELOW_NORMAL_PRIORITY_CLASS,
	}
	return cmd.Start()
}

// Become runs cmd to its end, since Windows cannot replace a process. The console sends Ctrl-C to both.
func Become(cmd *exec.Cmd) (exit int, err error) {
	err = cmd.Run()
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		return exited.ExitCode(), nil
	}
	return 0, err
}
