package hosts

import "strings"

// WithoutContract returns a file of instructions with empty lines in place of the section that setup wrote.
func WithoutContract(text string) string {
	s, err := findSection(text)
	if err != nil || s == nil {
		return text // where the marks are broken, nothing is known to be ours
	}
	return text[:s.start] + strings.Repeat("\n", strings.Count(text[s.start:s.end], "\n")) + text[s.end:]
}

// WrittenFiles lists the skills and role files that setup writes whole, and the hosts' settings that it adds entries
// to. The paths are relative to the checkout, and may repeat.
func WrittenFiles() (whole, settings []string) {
	for _, h := range All() {
		for _, p := range h.pieces(Checkout{Roles: true}, func(string) bool { return false }) {
			if _, isWhole := p.editor.(document); isWhole {
				whole = append(whole, p.path)
			} else if p.path != h.contractFile() {
				settings = append(settings, p.path)
			}
		}
	}
	return whole, settings
}
