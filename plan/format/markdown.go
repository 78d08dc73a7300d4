package format

import (
	"slices"
	"strings"
)

type lineKind uint8

const (
	proseLine lineKind = iota
	headingLine
	ruleLine
	// codeLine is a fence, or a line between fences.
	codeLine
	// hiddenLine is in a comment, or underlines a heading.
	hiddenLine
)

// line is a line of Markdown that is not blank, with its place in the block structure.
type line struct {
	// raw is the line as written, and text what is left without indentation and the marks of blocks.
	raw, text string
	number    int
	kind      lineKind
	// level is a heading's level, and depth the number of list items around the line.
	level, depth uint8
	// bullet is set on the first line of a list item, and wrapped on a paragraph's later lines.
	bullet, wrapped bool
	// gap is set if a blank line comes before.
	gap bool
}

// nested reports whether the line is indented under a list item. Markdown also counts an unindented line right after
// an item as part of it, but whoever puts a label there does not.
func (l *line) nested() bool {
	indented := strings.HasPrefix(l.raw, "  ") || strings.HasPrefix(l.raw, "\t")
	return l.depth > 0 && indented && (!l.bullet || l.depth > 1)
}

// markdown is a document as lines. Plans are written by the line, so goldmark settles only what each line belongs to.
type markdown struct {
	lines []line
	// unclosed is the line of a fence or a comment that swallows the rest of the file, or 0.
	unclosed int
}

func parseMarkdown(source string) *markdown {
	source = plainSpaces(source)
	body := withoutFrontMatter(source)
	b := blockWalker{source: body}
	b.split(1 + strings.Count(source[:len(source)-len(body)], "\n"))
	b.walk(blockParser().ParseStringSource(body), 0)
	b.lines = slices.DeleteFunc(b.lines, func(l line) bool { return l.kind == hiddenLine })
	return &b.markdown
}

func (m *markdown) warnUnclosed(d *draft) {
	if m.unclosed > 0 {
		d.warn(m.unclosed, "", codeUnclosedBlock,
			"this code fence or comment is never closed, so it hides the rest of the file")
	}
}

// plainSpaces undoes what word processors do to spaces.
func plainSpaces(source string) string {
	for _, space := range []string{"\u00a0", "\u2007", "\u2009", "\u202f"} {
		source = strings.ReplaceAll(source, space, " ")
	}
	return strings.ReplaceAll(source, "\u200b", "")
}

// withoutFrontMatter returns what follows a leading block of YAML between "---" lines.
func withoutFrontMatter(source string) string {
	first, rest, _ := strings.Cut(strings.TrimLeft(source, " \t\n"), "\n")
	if strings.TrimSpace(first) != "---" {
		return source
	}
	if key, _, _ := strings.Cut(strings.TrimSpace(rest), "\n"); !isYAMLKey(key) {
		return source
	}
	for l := range strings.Lines(rest) {
		rest = rest[len(l):]
		if strings.TrimRight(l, " \t\n") == "---" {
			return rest
		}
	}
	return source
}

func isYAMLKey(l string) bool {
	key, value, ok := strings.Cut(l, ":")
	key = strings.Trim(key, `"' `)
	return ok && key != "" && !strings.ContainsAny(key, "#*`[>|") && strings.Count(key, " ") < 2 &&
		(value == "" || value[0] == ' ' || value[0] == '\t')
}
