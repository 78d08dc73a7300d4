// Package symbol cuts a file into its declarations or sections.
package symbol

import (
	"path"
	"strings"
)

// Symbol is a run of whole lines, counted from 1, both ends included.
type Symbol struct {
	// Name is empty for what stands outside any declaration. The pieces of a long declaration share its name.
	Name  string `json:"n,omitempty"`
	Start int    `json:"s"`
	End   int    `json:"e"`
	// Line is where the name is declared.
	Line int `json:"l,omitempty"`
}

// Text returns the symbol's lines of a file.
func (s Symbol) Text(lines []string) string {
	return strings.Join(lines[min(s.Start-1, len(lines)):min(s.End, len(lines))], "\n")
}

// Syntax names a way to cut files.
type Syntax string

// The syntaxes.
const (
	Go       Syntax = "go"
	Markdown Syntax = "markdown"
	Code     Syntax = "code"
	Plain    Syntax = "plain"
)

// SyntaxOf chooses by a file's name. What is not known to be prose or data is taken for code.
func SyntaxOf(name string) Syntax {
	switch strings.ToLower(path.Ext(name)) {
	case ".go":
		return Go
	case ".md", ".markdown", ".mdx", ".mdc":
		return Markdown
	case ".txt", ".rst", ".adoc", ".json", ".yaml", ".yml", ".toml", ".xml", ".csv", ".tsv", ".ini", ".html", ".css":
		return Plain
	}
	return Code
}

// Split returns a text's symbols in order. They do not overlap, and every line that is not blank is in one.
func Split(syntax Syntax, text string) (symbols []Symbol) {
	lines := strings.Split(text, "\n")
	var starts []Symbol
	switch syntax {
	case Go:
		var parsed bool
		starts, parsed = goStarts(text)
		if !parsed {
			starts = codeStarts(lines)
		}
	case Markdown:
		starts = headings(lines)
	case Code:
		starts = codeStarts(lines)
	}
	open := Symbol{Start: 1}
	for _, next := range append(starts, Symbol{Start: len(lines) + 1}) {
		if next.Start > open.Start {
			open.End = next.Start - 1
			symbols = appendPieces(symbols, open, lines)
		} else if open.Name != "" {
			continue // two declarations on one line
		}
		open = next
	}
	return symbols
}

// appendPieces adds s without its outer blank lines, in pieces small enough to quote. They end at blank lines if they
// can.
func appendPieces(symbols []Symbol, s Symbol, lines []string) []Symbol {
	const mostLines, mostBytes = 60, 3000
	blank := func(line int) bool { return strings.TrimSpace(lines[line-1]) == "" }
	for last := s.End; s.Start <= last; {
		if blank(s.Start) {
			s.Start++
			continue
		}
		s.End = s.Start
		size := len(lines[s.Start-1])
		for s.End < last && s.End-s.Start+1 < mostLines && size+len(lines[s.End]) < mostBytes {
			size += len(lines[s.End]) + 1
			s.End++
		}
		for line := s.End; s.End < last && line > (s.Start+s.End)/2; line-- {
			if blank(line) {
				s.End = line
				break
			}
		}
		for blank(s.End) {
			s.End--
		}
		symbols = append(symbols, s)
		s.Start = s.End + 1
	}
	return symbols
}

// headings finds Markdown's sections, passing over what only looks like a heading in a fenced block.
func headings(lines []string) (starts []Symbol) {
	var fence string
	for i, line := range lines {
		text := strings.TrimSpace(line)
		title := strings.TrimLeft(line, "#")
		switch {
		case fence != "":
			if strings.HasPrefix(text, fence) && strings.Trim(text, fence[:1]) == "" {
				fence = ""
			}
		case strings.HasPrefix(text, "```"), strings.HasPrefix(text, "~~~"):
			fence = text[:len(text)-len(strings.TrimLeft(text, text[:1]))]
		case title != line && strings.HasPrefix(title, " "):
			starts = append(starts, Symbol{Name: strings.Trim(title, " #"), Start: i + 1, Line: i + 1})
		case i > 0 && len(text) > 2 && strings.Trim(text, "=") == "":
			starts = append(starts, Symbol{Name: strings.TrimSpace(lines[i-1]), Start: i, Line: i})
		}
	}
	return starts
}
