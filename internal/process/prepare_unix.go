//go:build unix

package process

import "os/exec"

// LookPath finds a program as Start would.
func LookPath(name string) (string, error) { return exec.LookPath(name) }

// Prepare has nothing to do on Unix, where sh is on PATH and arguments reach a program as they are.
func Prepare(*exec.Cmd) error { return nil }
