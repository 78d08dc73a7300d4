//go:build unix

package cli

import (
	"os"
	"os/exec"
	"syscall"
)

// become replaces this process by cmd, which so gets its signals and its streams. It returns only on failure.
func become(cmd *exec.Cmd) (exit int, err error) {
	if cmd.Dir != "" {
		if err := os.Chdir(cmd.Dir); err != nil {
			return 0, err
		}
	}
	return 0, syscall.Exec(cmd.Path, cmd.Args, cmd.Env)
}
