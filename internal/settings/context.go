package settings

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"lodestar/plan"
)

// Context holds the budgets of a task's context, in tokens.
type Context struct {
	// Budget is the default of "task context".
	Budget int `yaml:"budget,omitempty"`
	// Brief is what the context may add to a brief or a flow's prompt. 0 adds nothing.
	Brief *int `yaml:"brief,omitempty"`
}

// LanguageServer is a shell command that speaks the Language Server Protocol on its standard streams.
type LanguageServer struct {
	Name string `yaml:"name"`
	Run  string `yaml:"run"`
	// Files are globs of the files that it understands.
	Files []string `yaml:"files"`
}

// Validate says what is wrong with the server's entry.
func (s *LanguageServer) Validate() error {
	if s.Name == "" || s.Run == "" || len(s.Files) == 0 {
		return errors.New("a language server needs a name, a command in run, and files, " +
			"as in {name: go, run: gopls, files: ['*.go']}")
	}
	if i := slices.IndexFunc(s.Files, func(glob string) bool { return !plan.ValidLock(glob) }); i >= 0 {
		return fmt.Errorf("language server %q: %q is not a well-formed glob", s.Name, s.Files[i])
	}
	return nil
}

// Serves reports whether a file is the server's. A glob without a slash matches in every directory.
func (s *LanguageServer) Serves(file string) bool {
	return plan.Covers(s.Files, file) || slices.ContainsFunc(s.Files, func(glob string) bool {
		return !strings.Contains(glob, "/") && plan.Covers([]string{glob}, path.Base(file))
	})
}

// Command returns the server's command, for the trust list.
func (s *LanguageServer) Command() Command { return Command{"language server " + s.Name, s.Run} }

// Diagnostics says which of a language server's findings fail a check.
type Diagnostics string

// The values of a check's diagnostics. Warnings takes in errors.
const (
	Errors   Diagnostics = "errors"
	Warnings Diagnostics = "warnings"
)

// Choices lists the values.
func (Diagnostics) Choices() []string { return []string{string(Errors), string(Warnings)} }
