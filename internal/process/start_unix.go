//go:build unix

package process

import (
	"os/exec"
	"syscall"

	"lodestar/internal/randid"
)

// guardScript leads the process group, and kills it once its standard input ends. That input is a pipe from this
// process, which the kernel closes however this process dies. Where there is a /proc, $1 also finds the descendants
// that left the group, as the shells of agent programs do.
const guardScript = `trap '' HUP INT TERM
echo
read _
if [ -n "$1" ] && [ -r /proc/self/environ ]; then
	for file in $(grep -lsF -- "$1" /proc/[0-9]*/environ); do
		file=${file#/proc/}
		kill -s KILL "${file%/environ}"
	done
fi
kill -s KILL 0`

// Start starts cmd in a process group of its own. With daemons false, a descendant that leaves the group is killed
// with it all the same, where the system shows processes' environments.
func Start(cmd *exec.Cmd, daemons bool) (*Group, error) {
	var mark string
	if !daemons {
		// The name is what is unique, so that groups can nest.
		mark = markPrefix + randid.New(12) + "=1"
		cmd.Env = append(cmd.Environ(), mark)
	}
	guard := exec.Command("sh", "-c", guardScript, "lodestar-guard", mark)
	guard.Dir = "/"
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	ready, err := guard.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	signal := func(s syscall.Signal) { _ = syscall.Kill(-guard.Process.Pid, s) } // fails only if all have ended
	g := &Group{terminate: func() { signal(syscall.SIGTERM) }, kill: func() {
		_ = lifeline.Close()
		signal(syscall.SIGCONT)
		// The guard's output ends when it dies. Until it is reaped its id cannot be reused, so the last signal can reach
		// only this group, and does the guard's job if someone killed it early.
		_, _ = ready.Read(make([]byte, 1))
		signal(syscall.SIGKILL)
		_ = guard.Wait()
	}}
	g.release = func() int {
		_ = guard.Process.Kill()
		_ = guard.Wait() // which closes its input only once it is dead
		return guard.Process.Pid
	}
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		g.Kill()
		return nil, err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	if err := cmd.Start(); err != nil {
		g.Kill()
		return nil, err
	}
	return g, nil
}
