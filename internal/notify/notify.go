// Package notify runs the command that a person has set to be told when something waits. That happens in a process of
// its own, the sender, so that no command waits for it or fails by it. Its files are local, and never synced.
package notify

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/process"
)

// Setting is the git setting that holds the notifier. It is no part of the state, which can come from a remote.
const Setting = "lodestar.notify"

// senderArgument makes a program of ours the sender.
const senderArgument = "__notify"

// insideVariable is set for the notifier. Commands that it runs start no sender, so it cannot call itself.
const insideVariable = "LODESTAR_NOTIFYING"

// Command returns the notifier's line for the shell, or "" if none is set.
func Command(git *gitstore.Store) string {
	line, _ := git.Config(Setting)
	return strings.TrimSpace(line)
}

// IsSender reports whether a program that has these arguments was started as the sender.
func IsSender(args []string) bool { return len(args) == 1 && args[0] == senderArgument }

// Wake starts a sender, which looks for what has begun to wait. It does not wait for it.
func Wake(git *gitstore.Store) {
	if wanted(git) {
		Log(git, start(git, nil))
	}
}

func wanted(git *gitstore.Store) bool { return os.Getenv(insideVariable) == "" && Command(git) != "" }

// start starts this program as the sender, in the git directory. It is given none of our streams, or whoever reads our
// output to its end would wait for the notifier too.
func start(git *gitstore.Store, input io.Reader) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, senderArgument)
	cmd.Dir, cmd.Stdin = git.CommonDir(), input
	cmd.Env = slices.DeleteFunc(process.Unmarked(gitcmd.Environ()), namesWorker)
	if err := process.Detach(cmd); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // a server would otherwise gather zombies
	return nil
}

// namesWorker reports whether a NAME=value pair says which agent acts, or on what. The notifier acts for the person,
// whoever caused the event.
func namesWorker(pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
	name, ours := strings.CutPrefix(name, "LODESTAR_")
	return ours && slices.Contains([]string{"AGENT", "LEASE", "PLAN", "TASK", "ROLE", "STAGE", "ATTEMPT"}, name)
}

// Pending is a sender that keeps an event until End is called or this process dies.
type Pending struct {
	pipe *os.File
}

// Defer starts a sender that sends event if this process dies. It returns nil if nobody is to be told.
func Defer(git *gitstore.Store, event any) *Pending {
	if !wanted(git) {
		return nil
	}
	read, write, err := os.Pipe()
	if err != nil {
		Log(git, err)
		return nil
	}
	defer func() { _ = read.Close() }() // the sender has its own
	p := &Pending{write}
	Log(git, start(git, read))
	p.write(event)
	return p
}

// End has the sender send event, in place of the one that it kept.
func (p *Pending) End(event any) {
	p.write(event)
	_ = p.pipe.Close() // a pipe buffers nothing on this side
}

func (p *Pending) write(event any) {
	_ = json.NewEncoder(p.pipe).Encode(event) // it fails only if the sender is gone
}

// Deferred waits for the end of a sender's input, and returns the last whole event there, or nil.
func Deferred[Event any](input io.Reader) (last *Event) {
	for decoder := json.NewDecoder(input); ; {
		var event Event
		if decoder.Decode(&event) != nil {
			return last
		}
		last = &event
	}
}
