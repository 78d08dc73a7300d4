// Package failpoint lets tests break the program at named points.
//
// In a binary linked with LinkerFlag, or after Enable, the variable LODESTAR_FAILPOINT holds comma-separated
// name=action pairs. The action "error" makes Hit return ErrInjected, "enospc" makes it report a full disk, and "kill"
// ends the process as kill -9 does. In the normal binary Hit does nothing.
package failpoint

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// ErrInjected is the cause of a failure that the action "error" asked for.
var ErrInjected = errors.New("injected failure")

// LinkerFlag switches failpoints on in a binary. Unlike a build tag, it has no package compiled a second time.
const LinkerFlag = "-X lodestar/internal/failpoint.linked=on"

// linked is set only by LinkerFlag.
var linked string

// These are global because a point must be reachable from any depth. Only tests change them.
var (
	enabled atomic.Bool
	hooks   sync.Map // name → func() error
)

// Enable makes this process obey LODESTAR_FAILPOINT. Call it from TestMain.
func Enable() { enabled.Store(true) }

// Set makes Hit(name) call fn, throughout this process, until restore is called. It implies Enable.
func Set(name string, fn func() error) (restore func()) {
	Enable()
	previous, had := hooks.Swap(name, fn)
	return func() {
		if had {
			hooks.Store(name, previous)
		} else {
			hooks.Delete(name)
		}
	}
}

// Hit marks a point at which the program can break, and returns the failure that a test asked for there.
func Hit(name string) error {
	if linked == "" && !enabled.Load() {
		return nil
	}
	if hook, ok := hooks.Load(name); ok {
		return hook.(func() error)()
	}
	for pair := range strings.SplitSeq(os.Getenv("LODESTAR_FAILPOINT"), ",") {
		if point, action, _ := strings.Cut(pair, "="); point == name {
			return fmt.Errorf("failpoint %s: %w", name, act(action))
		}
	}
	return nil
}

func act(action string) error {
	switch action {
	case "error":
		return ErrInjected
	case "enospc":
		return syscall.ENOSPC
	case "kill":
		return die()
	}
	return fmt.Errorf("unknown action %q", action)
}

func die() error {
	self, err := os.FindProcess(os.Getpid())
	if err != nil {
		return err
	}
	if err := self.Kill(); err != nil {
		return err
	}
	for { // The signal may take a moment, and nothing after the point may run.
		time.Sleep(time.Second)
	}
}
