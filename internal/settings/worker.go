package settings

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Worker holds the settings of the workers that a run starts.
type Worker struct {
	// Allow lists commands that they may run with any further arguments, whatever their host.
	Allow []string `yaml:"allow,omitempty"`
}

// Commands lists what has to be trusted. The star keeps the trust in a command as it is written from passing for trust
// in it with any arguments.
func (w Worker) Commands() []Command {
	var commands []Command
	for _, command := range w.Allow {
		commands = append(commands, Command{"worker.allow", command + " *"})
	}
	return commands
}

// Validate refuses an entry that a host's rule could read as more than it is.
func (w Worker) Validate() error {
	for _, command := range w.Allow {
		if !IsPlainCommand(command) {
			return fmt.Errorf("worker.allow: %q is not a command in plain words, such as \"docker compose\"; "+
				"any further arguments are allowed without a star", command)
		}
	}
	return nil
}

// IsPlainCommand reports whether a text is words with one space between them, which mean nothing special to a shell.
func IsPlainCommand(text string) bool {
	isSpecial := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(" _-+./@=", r)
	}
	hasEmptyWord := slices.Contains(strings.Split(text, " "), "")
	return !hasEmptyWord && !strings.HasPrefix(text, "-") && !strings.ContainsFunc(text, isSpecial)
}
