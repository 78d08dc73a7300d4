// Package companion finds the programs that extend lodestar: the command "lodestar foo" is the program lodestar-foo.
package companion

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const prefix = "lodestar-"

// Find returns the path of the companion for a command. It looks beside the running program, so that programs that
// were installed together stay together, and then on PATH. As in exec.LookPath, a relative entry of PATH does not
// count.
func Find(command string) (path string, ok bool) {
	if !isCommand(command) {
		return "", false
	}
	if dir := ownDir(); dir != "" {
		if path, err := exec.LookPath(filepath.Join(dir, prefix+command)); err == nil {
			return path, true
		}
	}
	path, err := exec.LookPath(prefix + command)
	return path, err == nil
}

// Commands lists, sorted, the commands that Find finds.
func Commands() (commands []string) {
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), ownDir()) {
		entries, _ := os.ReadDir(dir) // PATH often names directories that do not exist
		for _, entry := range entries {
			command, ours := strings.CutPrefix(strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name())), prefix)
			if !ours {
				continue
			}
			if _, ok := Find(command); ok {
				commands = append(commands, command)
			}
		}
	}
	slices.Sort(commands)
	return slices.Compact(commands)
}

// isCommand keeps a word from naming a path.
func isCommand(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
}

// ownDir returns the directory that the running program was installed in, or "".
func ownDir() string {
	self, err := os.Executable()
	if err != nil {
		return ""
	}
	self, err = filepath.EvalSymlinks(self)
	if err != nil {
		return ""
	}
	return filepath.Dir(self)
}
