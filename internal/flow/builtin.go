package flow

import (
	"embed"
	"strings"
)

//go:embed builtin/*.yaml
var builtin embed.FS

// Builtin returns the file of a built-in flow, or nil.
func Builtin(name string) []byte {
	data, _ := builtin.ReadFile("builtin/" + name + ".yaml")
	return data
}

// Builtins lists the built-in flows.
func Builtins() (names []string) {
	entries, _ := builtin.ReadDir("builtin")
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".yaml"))
	}
	return names
}
