package process

import (
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// LookPath finds a program as Start would.
func LookPath(name string) (string, error) {
	if name == "sh" && gitShell().program != "" {
		return gitShell().program, nil
	}
	return exec.LookPath(name)
}

// Prepare rewrites a command that os/exec would not find, or whose arguments it would garble: one for sh, and one for a
// batch file. Start calls it. Anyone else calls it last, once the directory and the environment are set.
func Prepare(cmd *exec.Cmd) error {
	if cmd.Args[0] == "sh" {
		return useGitShell(cmd)
	}
	if cmd.Err != nil {
		return cmd.Err
	}
	program, err := fullPath(cmd)
	if err != nil {
		return err
	}
	if extension := strings.ToLower(filepath.Ext(program)); extension != ".cmd" && extension != ".bat" {
		return nil
	}
	if argv := behindShim(program); argv != nil {
		cmd.Path, cmd.Args = argv[0], append(argv, cmd.Args[1:]...)
		return nil
	}
	return useCmdExe(cmd, program)
}

// fullPath returns the file that a command would start, with its extension.
func fullPath(cmd *exec.Cmd) (string, error) {
	path := cmd.Path
	if filepath.VolumeName(path) == "" && !strings.HasPrefix(filepath.ToSlash(path), "/") {
		path = filepath.Join(cmd.Dir, path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return exec.LookPath(path)
}

// attributes returns the settings of a command for Windows, which it adds if there are none.
func attributes(cmd *exec.Cmd) *syscall.SysProcAttr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	return cmd.SysProcAttr
}
