// Package brief lays out an agent's instructions in the form that its host reads best.
package brief

import (
	"strings"
)

// Format names a layout.
type Format string

// The layouts.
const (
	Generic Format = "generic"
	Claude  Format = "claude"
	Copilot Format = "copilot"
	Codex   Format = "codex"
)

// Formats lists the layouts.
func Formats() []Format { return []Format{Generic, Claude, Copilot, Codex} }

// Section is one part of a brief. One without a body is left out.
type Section struct{ Heading, Body string }

// List returns lines as a Markdown list.
func List(lines []string) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString("- " + strings.ReplaceAll(line, "\n", "\n  ") + "\n")
	}
	return b.String()
}

// Render returns the brief: XML tags for Claude, Markdown for Copilot and Codex, and plain text for any other host.
func Render(format Format, title string, sections []Section) string {
	var b strings.Builder
	switch format {
	case Claude:
		sections = append([]Section{{"Task", title}}, sections...)
	case Copilot:
		b.WriteString("## " + title + "\n\n")
	case Codex:
		b.WriteString("# " + title + "\n\n")
		b.WriteString("Work through this task to its end without asking questions; the last section says how to report.\n\n")
	default:
		b.WriteString(title + "\n\n")
	}
	for _, s := range sections {
		body := strings.TrimRight(s.Body, "\n")
		switch {
		case body == "":
		case format == Claude:
			b.WriteString("<" + tag(s) + ">\n" + defuse(body, sections) + "\n</" + tag(s) + ">\n\n")
		case format == Copilot:
			b.WriteString("### " + s.Heading + "\n\n" + body + "\n\n")
		case format == Codex:
			b.WriteString("## " + s.Heading + "\n\n" + body + "\n\n")
		default:
			b.WriteString(strings.ToUpper(s.Heading) + "\n" + body + "\n\n")
		}
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func tag(s Section) string { return strings.ReplaceAll(strings.ToLower(s.Heading), " ", "_") }

// defuse keeps stored text from opening or closing one of the brief's own sections.
func defuse(body string, sections []Section) string {
	for _, s := range sections {
		body = strings.NewReplacer("<"+tag(s)+">", "&lt;"+tag(s)+">", "</"+tag(s)+">", "&lt;/"+tag(s)+">").Replace(body)
	}
	return body
}
