package cli

import (
	"errors"
	"os/exec"
)

// become runs cmd to its end, since Windows cannot replace a process. The console sends Ctrl-C to both.
func become(cmd *exec.Cmd) (exit int, err error) {
	err = cmd.Run()
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		return exited.ExitCode(), nil
	}
	return 0, err
}
