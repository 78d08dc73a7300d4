package hosts

import (
	"slices"
	"strings"
)

// WithoutContract returns a file of instructions with empty lines in place of the section that setup wrote.
func WithoutContract(text string) string {
	s, err := findSection(text)
	if err != nil || s == nil {
		return text // where the marks are broken, nothing is known to be ours
	}
	return text[:s.start] + strings.Repeat("\n", strings.Count(text[s.start:s.end], "\n")) + text[s.end:]
}

// WrittenFiles lists the skills, role files and hosts' settings that setup writes, relative to the checkout. It leaves
// out the files of instructions, which are mostly the project's own.
func WrittenFiles() (paths []string) {
	for _, h := range All() {
		for _, p := range h.pieces(func(string) bool { return false }) {
			if p.path != h.contractFile() && !slices.Contains(paths, p.path) {
				paths = append(paths, p.path)
			}
		}
	}
	return paths
}
