package symbol

import (
	"slices"
	"strings"

	"lodestar/internal/search/words"
)

// codeStarts finds declarations by the look of their first line, which most languages share. Each starts at the
// comments and annotations above it.
func codeStarts(lines []string) (starts []Symbol) {
	const deepest = 8 // a method, in a class, in a namespace
	floor := 0
	for i, line := range lines {
		text := strings.TrimLeft(line, " \t")
		indent := len(line) - len(text) + 3*strings.Count(line[:len(line)-len(text)], "\t")
		if indent > deepest || text == "" || isCommentOrAnnotation(text) {
			continue
		}
		if i+1 < len(lines) && strings.TrimSpace(lines[i+1]) == "{" {
			text += " {"
		}
		text = strings.TrimSpace(text)
		name := byKeyword(text, indent == 0)
		if name == "" {
			name = bySignature(text, indent == 0)
		}
		if name == "" {
			continue
		}
		start := i
		for start > floor && isCommentOrAnnotation(strings.TrimSpace(lines[start-1])) {
			start--
		}
		starts = append(starts, Symbol{Name: name, Start: start + 1, Line: i + 1})
		floor = i + 1
	}
	return starts
}

// isCommentOrAnnotation reports whether a line is a comment or an annotation.
func isCommentOrAnnotation(text string) bool {
	marks := []string{"//", "/*", "*", "#", "--", "@", "["}
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.HasPrefix(text, mark) })
}

// byKeyword returns the name in a line such as "pub async fn serve(" or "export const limit =".
func byKeyword(text string, outermost bool) string {
	declares, end := false, 0
	for at, token := range words.Tokens(text) {
		if gap := strings.Trim(text[end:at], " *!."); gap != "" && token != "crate" && gap != ")" {
			return ""
		}
		end = at + len(token)
		switch token {
		case "export", "default", "pub", "crate", "public", "private", "protected", "internal", "static", "final",
			"abstract", "async", "unsafe", "extern", "override", "open", "sealed", "data", "partial", "declare",
			"suspend", "inline", "self", "local", "mut":
		case "def", "defp", "defmodule", "class", "function", "fn", "func", "fun", "sub", "interface", "trait",
			"impl", "module", "mod", "namespace", "object", "record", "protocol", "extension", "macro_rules":
			declares = true
		case "struct", "enum", "union":
			// In C these also begin a variable or a function.
			declares = !strings.HasSuffix(text, ";") && !strings.Contains(text[end:], "(")
		case "const", "let", "var", "val", "type":
			declares = outermost && (strings.Contains(text, "=") || token == "type")
		default:
			if declares {
				return token
			}
			return ""
		}
	}
	return ""
}

// bySignature returns the name in a line such as "static int serve(int fd) {", which has no keyword.
func bySignature(text string, outermost bool) (name string) {
	head, parameters, found := strings.Cut(text, "(")
	if !found || strings.ContainsAny(head, `=."'{}!|`) || strings.HasSuffix(text, ";") {
		return ""
	}
	count := 0
	for _, token := range words.Tokens(head) {
		switch token {
		case "if", "elif", "else", "for", "foreach", "while", "switch", "match", "when", "catch", "return", "new",
			"await", "throw", "with", "using", "try", "func", "function", "assert", "import", "synchronized", "lock",
			"go", "defer", "case":
			return ""
		}
		name, count = token, count+1
	}
	opens := strings.HasSuffix(text, "{") && strings.Count(parameters, ")") > strings.Count(parameters, "(")
	if opens || outermost && count > 1 && strings.HasSuffix(text, ",") {
		return name
	}
	return ""
}
