//go:build unix

package e2e

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
	xterm "golang.org/x/term"
)

// terminal is the program in a real pseudo-terminal, with an emulator that keeps what a person would see.
type terminal struct {
	t    *testing.T
	cmd  *exec.Cmd
	ptmx *os.File
	// modes are the terminal's settings before the program started.
	modes *xterm.State
	// drained is closed once all output has been read.
	drained chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	written  bytes.Buffer
}

// inTerminal starts the program in dir on a colour terminal of this size. env holds further variables.
func inTerminal(t *testing.T, dir string, columns, rows int, env []string, args ...string) *terminal {
	t.Helper()
	ptmx, tty, err := pty.Open()
	require.NoError(t, err)
	defer func() { _ = tty.Close() }()
	s := &terminal{t: t, cmd: exec.Command("lodestar", args...), ptmx: ptmx, drained: make(chan struct{}), emulator: vt.NewEmulator(columns, rows)}
	s.resize(columns, rows)
	s.modes = s.currentModes()
	s.cmd.Dir, s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = dir, tty, tty, tty
	s.cmd.Env = append(append(os.Environ(), "TERM=xterm-256color", "NO_COLOR=", "TMUX=", "COLORTERM="), env...)
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	require.NoError(t, s.cmd.Start())
	go func() {
		defer close(s.drained)
		_, _ = io.Copy(s, ptmx) // it ends with an error when the program does
	}()
	go func() {
		// The emulator answers queries, and blocks until its answers are read.
		_, _ = io.Copy(ptmx, s.emulator)
		_, _ = io.Copy(io.Discard, s.emulator)
	}()
	t.Cleanup(func() {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		_ = ptmx.Close()
		if answers, ok := s.emulator.InputPipe().(io.Closer); ok {
			_ = answers.Close()
		}
	})
	return s
}

func (s *terminal) Write(output []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written.Write(output)
	return s.emulator.Write(output)
}

// screen returns the visible text, without styles.
func (s *terminal) screen() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emulator.String()
}

// output returns every byte that the program has written.
func (s *terminal) output() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.written.String()
}

// press types keys, as the bytes that a terminal sends for them.
func (s *terminal) press(keys string) {
	s.t.Helper()
	_, err := s.ptmx.WriteString(keys)
	require.NoError(s.t, err)
}

func (s *terminal) resize(columns, rows int) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Resize(columns, rows)
	require.NoError(s.t, pty.Setsize(s.ptmx, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}))
}

// until waits for a screen that satisfies ok, and returns it.
func (s *terminal) until(what string, ok func(screen string) bool) string {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		screen := s.screen()
		if ok(screen) {
			return screen
		}
		require.True(s.t, time.Now().Before(deadline), "waited for %s, and the screen is\n%s", what, screen)
	}
}

// shows waits for a screen that has all these texts, and returns it.
func (s *terminal) shows(texts ...string) string {
	s.t.Helper()
	return s.until(strings.Join(texts, " and "), func(screen string) bool {
		for _, text := range texts {
			if !strings.Contains(screen, text) {
				return false
			}
		}
		return true
	})
}

// exit waits until the program has ended and its output is on the screen, and returns its exit status.
func (s *terminal) exit() int {
	s.t.Helper()
	select {
	case <-s.drained:
	case <-time.After(time.Minute):
		require.Fail(s.t, "the program did not end", s.screen())
	}
	_ = s.cmd.Wait() // the status says it all
	return s.cmd.ProcessState.ExitCode()
}

func (s *terminal) currentModes() *xterm.State {
	s.t.Helper()
	modes, err := xterm.GetState(int(s.ptmx.Fd()))
	require.NoError(s.t, err)
	return modes
}

// requireRestored checks that the program, which has ended, left the terminal as it found it.
func (s *terminal) requireRestored() {
	s.t.Helper()
	require.Equal(s.t, s.modes, s.currentModes())
	require.False(s.t, s.emulator.IsAltScreen(), "the alternate screen is still on")
	require.False(s.t, s.emulator.CursorHidden(), "the cursor is still hidden")
}

func TestOrdinaryCommandsAskNothingOfTheTerminal(t *testing.T) {
	t.Parallel()
	s := inTerminal(t, t.TempDir(), 80, 24, []string{"NO_COLOR=1"}, "task", "list", "--explain")
	require.Zero(t, s.exit())
	s.shows("lodestar task list")
	require.NotContains(t, s.output(), "\x1b")
	s.requireRestored()
}
