package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func command(dir, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	return cmd
}

func (b *bench) lodestar(dir string, args ...string) *exec.Cmd {
	return command(dir, b.program, append(args, "--json")...)
}

// tryOutput runs a command and returns what it printed, trimmed.
func tryOutput(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %.2000s%.2000s", cmd, err, out, stderr.String())
	}
	return strings.TrimSpace(string(out)), err
}

func output(cmd *exec.Cmd) string { return must(tryOutput(cmd)) }

func git(dir string, args ...string) string { return output(command(dir, "git", args...)) }

// timed runs commands one after another, and returns the time from the first start to the last exit.
func timed(cmds ...*exec.Cmd) time.Duration {
	start := time.Now()
	for _, cmd := range cmds {
		output(cmd)
	}
	return time.Since(start)
}

const peakFlag = "peak"

// peak runs a command and returns its peak resident memory in bytes. Linux counts the memory of a process's parent
// towards that, so the command is started by a fresh, small copy of this program.
func peak(cmd *exec.Cmd) int {
	args := append([]string{"-" + peakFlag}, cmd.Args...)
	printed := output(command(cmd.Dir, must(os.Executable()), args...))
	return must(strconv.Atoi(printed))
}

func printPeak(args []string) {
	cmd := command("", args[0], args[1:]...)
	output(cmd)
	fmt.Println(peakOf(cmd.ProcessState))
}

func writeFile(path, text string) {
	check(os.MkdirAll(filepath.Dir(path), 0o777))
	check(os.WriteFile(path, []byte(text), 0o666))
}
