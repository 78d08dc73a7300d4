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

// WakeAt is Wake for a caller that has no repository open.
func WakeAt(dir string) {
	git, err := gitstore.Open(dir)
	if err != nil {
		return // without the repository there is neither a setting nor a log
	}
	defer func() { _ = git.Close() }() // only read
	Wake(git)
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

// Sender is a sender that waits for the end of its input, which also comes if this process dies. It then acts on the
// last message that it was told. A nil Sender does nothing.
type Sender struct {
	pipe *os.File
}

// Open starts a sender, or returns nil if nobody is to be told.
func Open(git *gitstore.Store) *Sender {
	if !wanted(git) {
		return nil
	}
	read, write, err := os.Pipe()
	if err != nil {
		Log(git, err)
		return nil
	}
	defer func() { _ = read.Close() }() // the sender has its own
	Log(git, start(git, read))
	return &Sender{write}
}

// Tell gives the sender a short message, in place of any before.
func (s *Sender) Tell(message any) {
	if s != nil {
		_ = json.NewEncoder(s.pipe).Encode(message) // it fails only if the sender is gone
	}
}

// Close lets the sender go ahead.
func (s *Sender) Close() {
	if s != nil {
		_ = s.pipe.Close() // a pipe buffers nothing on this side
	}
}

// LastMessage waits for the end of a sender's input, and returns the last whole message there, or the zero value.
func LastMessage[Message any](input io.Reader) (last Message) {
	for decoder := json.NewDecoder(input); ; {
		var message Message
		if decoder.Decode(&message) != nil {
			return last
		}
		last = message
	}
}
