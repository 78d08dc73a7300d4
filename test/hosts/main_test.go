//go:build linux

package hosts

import (
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"lodestar/internal/testutil/apptest"
)

// insideVariable marks the copy of the test program that runs in the namespace.
const insideVariable = "LODESTAR_HOSTS_INSIDE"

var record = flag.Bool("record", false, "rewrite the streams in internal/agentcmd/testdata")

// skipReason says why no agent program may run. It is empty only inside the namespace.
var skipReason = "the tests are not isolated"

func TestMain(m *testing.M) { os.Exit(runIsolated(m)) }

func runIsolated(m *testing.M) int {
	if os.Getenv("LODESTAR_HOSTS") == "" {
		skipReason = "LODESTAR_HOSTS does not name a folder with the agent programs: use make test-hosts"
		return m.Run()
	}
	if os.Getenv(insideVariable) != "" {
		if err := raiseLoopback(); err != nil {
			skipReason = "no network namespace with only loopback: " + err.Error()
			return m.Run()
		}
		skipReason = ""
		return apptest.Main(m)
	}
	inside := exec.Command("/proc/self/exe", os.Args[1:]...)
	inside.Env = append(os.Environ(), insideVariable+"=1")
	inside.Stdout, inside.Stderr = os.Stdout, os.Stderr
	inside.SysProcAttr = newNamespace()
	if err := inside.Start(); err != nil {
		skipReason = "no network namespace: " + err.Error()
		return m.Run()
	}
	if err := inside.Wait(); err != nil {
		fmt.Fprintln(os.Stderr, "the isolated tests:", err)
		return 1
	}
	return 0
}

// newNamespace gives a process a network of its own. Anyone but root needs a user namespace for that.
func newNamespace() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Getuid() != 0 {
		attributes.Cloneflags |= syscall.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	return attributes
}

// raiseLoopback turns loopback on, after making sure that no other interface is.
func raiseLoopback() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, each := range interfaces {
		if each.Flags&net.FlagUp != 0 && each.Flags&net.FlagLoopback == 0 {
			return errors.New(each.Name + " is up")
		}
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
