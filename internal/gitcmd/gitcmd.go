// Package gitcmd is the only code that starts the git program.
package gitcmd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// Git says where and how git runs. The zero value runs in the current directory.
type Git struct {
	// Dir is the directory that git starts in.
	Dir string
	// Env holds further NAME=value pairs.
	Env []string
	// Config holds key=value pairs, each passed with -c.
	Config []string
	// Stdin is the child's input; nil is an empty one.
	Stdin io.Reader
	// OwnGroup keeps a terminal's Ctrl-C, or a kill of our process group, from stopping git halfway.
	OwnGroup bool

	noTerminal bool
}

// In returns a runner for the user's code in dir: hooks and signing apply.
func In(dir string) Git { return Git{Dir: dir} }

// At returns a runner for the user's code in the git directory gitDir, which works without any checkout.
func At(gitDir string) Git { return In(gitDir).WithEnv("GIT_DIR=" + gitDir) }

// stateConfig turns hooks off, those in files and those in git's configuration, and has writes synced.
var stateConfig = []string{
	"core.hooksPath=" + os.DevNull, "hook.pre-push.enabled=false", "hook.reference-transaction.enabled=false",
	"core.fsync=committed,reference", "gc.auto=0", "maintenance.auto=false",
}

// State returns a runner for state refs in the repository at gitDir: no hooks, and synced writes.
func State(gitDir string) Git {
	git := At(gitDir).WithConfig(stateConfig...)
	git.OwnGroup = true
	return git
}

// WithEnv returns g with further NAME=value pairs.
func (g Git) WithEnv(pairs ...string) Git {
	g.Env = slices.Concat(g.Env, pairs)
	return g
}

// WithConfig returns g with further key=value settings.
func (g Git) WithConfig(pairs ...string) Git {
	g.Config = slices.Concat(g.Config, pairs)
	return g
}

// WithInput returns g reading text as its input, for one run.
func (g Git) WithInput(text string) Git {
	g.Stdin = strings.NewReader(text)
	return g
}

// WithFields returns g reading NUL-terminated fields as its input, for one run of a command given -z.
func (g Git) WithFields(fields []string) Git {
	return g.WithInput(strings.Join(fields, "\x00") + "\x00")
}

// Unattended returns g for talking to a remote with nobody there to answer. Git is told not to prompt, and it runs
// without a controlling terminal, so that ssh and credential helpers cannot prompt either.
func (g Git) Unattended() Git {
	g = g.WithEnv("GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never")
	g.OwnGroup, g.noTerminal = true, true
	return g
}

// Error reports a git run that did not exit with 0.
type Error struct {
	Args   []string
	Code   int
	Stderr string

	// diskFull is set if git died where there is no room left.
	diskFull bool
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s: exit status %d", e.Args[0], e.Code)
	}
	return fmt.Sprintf("git %s: %s", e.Args[0], e.Stderr)
}

// ExitCode returns git's exit code in err: 0 for nil, and -1 if git did not run to its end.
func ExitCode(err error) int {
	if err == nil {
		return 0
	}
	if failed, ok := errors.AsType[*Error](err); ok {
		return failed.Code
	}
	return -1
}

// Command prepares git for a caller that streams its input or output.
func (g Git) Command(ctx context.Context, args ...string) *exec.Cmd {
	full := make([]string, 0, 2*len(g.Config)+len(args))
	for _, pair := range g.Config {
		full = append(full, "-c", pair)
	}
	cmd := exec.CommandContext(ctx, "git", append(full, args...)...)
	cmd.Dir = g.Dir
	cmd.Env = append(Environ(), g.Env...)
	cmd.Stdin = g.Stdin
	configure(cmd, g)
	return cmd
}

// ErrInterrupted means that git was told to stop by a signal. Ctrl-C reaches git as well as this process, and git's end
// can be known before any context is cancelled.
var ErrInterrupted = errors.New("interrupted by a signal")

// interrupted reports whether a request to stop ended git, or a hook whose exit status git hands on.
func interrupted(end *os.ProcessState) bool {
	signal := syscall.Signal(end.ExitCode() - 128)
	if status, ok := end.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		signal = status.Signal()
	}
	return signal == syscall.SIGINT || signal == syscall.SIGTERM || signal == syscall.SIGHUP
}

// Output runs git and returns its standard output, also when it fails with an *Error.
func (g Git) Output(ctx context.Context, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := g.Command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	// Git has succeeded even if something that it left running, such as ssh's shared connection, keeps its output open.
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return stdout.Bytes(), nil
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("run git %s: %w", args[0], context.Cause(ctx))
	}
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return nil, fmt.Errorf("run git %s: %w", args[0], err)
	}
	if !g.OwnGroup && interrupted(exit.ProcessState) {
		return nil, fmt.Errorf("run git %s: %w", args[0], ErrInterrupted)
	}
	failed := &Error{Args: args, Code: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	failed.diskFull = failed.Code > 1 && DiskFull(g.Dir) // with 1 git gives an answer, such as a conflict
	return stdout.Bytes(), failed
}

// Run runs git and discards its output.
func (g Git) Run(ctx context.Context, args ...string) error {
	_, err := g.Output(ctx, args...)
	return err
}

// Line runs git and returns its output without the final newline.
func (g Git) Line(ctx context.Context, args ...string) (string, error) {
	out, err := g.Output(ctx, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// Fields runs git and splits its output at NUL bytes, for commands given -z.
func (g Git) Fields(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.Output(ctx, args...)
	if len(out) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"), err
}

// Environ returns our environment without the variables that tie git to one worktree. Git sets them for its hooks,
// and a child that inherited them would act on the hook's worktree instead of the one it was started in.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		switch name, _, _ := strings.Cut(pair, "="); name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_IMPLICIT_WORK_TREE",
			"GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE":
			return true
		}
		return false
	})
}
