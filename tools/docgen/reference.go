package main

import (
	"fmt"
	"strings"

	"lodestar/internal/cli"
)

const preface = "# Commands\n\n" +
	"`make docs` writes this page from the program's own types. " +
	"`lodestar COMMAND --help` says more, often with examples,\n" +
	"`--schema` describes its JSON, and `lodestar completion SHELL` prints [completions](install.md#completions).\n" +
	"Free text can also be read from a `FILE`, where `-` is standard input.\n"

// reference returns docs/commands.md.
func reference(root cli.Description) string {
	var page, links strings.Builder
	for _, top := range root.Commands {
		fmt.Fprintf(&links, "[%s](#%[1]s) ", strings.TrimPrefix(top.Path, root.Path+" "))
	}
	fmt.Fprintf(&page, "%s\n%s\n", preface, wrap(links.String()+"[exit statuses](#exit-statuses)", ""))
	page.WriteString("\nEvery command takes these flags, except that `--version` stands alone:\n")
	parameters(&page, root)
	for _, top := range root.Commands {
		fmt.Fprintf(&page, "\n## %s\n", strings.TrimPrefix(top.Path, root.Path+" "))
		for _, alias := range top.Aliases {
			fmt.Fprintf(&page, "\nIt can also be written `%s %s`.\n", root.Path, alias)
		}
		for _, command := range top.Leaves() {
			fmt.Fprintf(&page, "\n%s\n", wrap("**`"+synopsis(command)+"`**: "+markdown(command.Summary)+".", ""))
			parameters(&page, command)
		}
	}
	page.WriteString("\n## Exit statuses\n\n" +
		"With `--json`, a failure's `error.code` is one of those listed for its status.\n\n")
	meanings, codes := exitMeanings()
	for status, meaning := range meanings {
		line, separator := fmt.Sprintf("- **%d** %s", status, meaning), ":"
		for _, code := range codes[status] {
			line, separator = fmt.Sprintf("%s%s `%s`", line, separator, code), ","
		}
		page.WriteString(wrap(line, "  ") + "\n")
	}
	return page.String()
}

func parameters(page *strings.Builder, d cli.Description) {
	if len(d.Args)+len(d.Flags) > 0 {
		page.WriteString("\n")
	}
	item := func(name, help string) { page.WriteString(wrap("- `"+name+"`: "+markdown(help), "  ") + "\n") }
	for _, arg := range d.Args {
		item(strings.ToUpper(arg.Name), arg.Help)
	}
	// The file form of free text shares its flag's line.
	fileForms := map[string]string{}
	for _, flag := range d.Flags {
		if flag.FileOf != "" {
			fileForms[flag.FileOf] = "`, `" + spelling(flag)
		}
	}
	for _, flag := range d.Flags {
		if flag.FileOf == "" {
			item(spelling(flag)+fileForms[flag.Name], flag.Help)
		}
	}
}

// markdown keeps text from being read as markup.
func markdown(text string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "<", `\<`, "[", `\[`).Replace(text)
}

// wrap breaks text into lines of at most 120 bytes, and indents all but the first.
func wrap(text, indent string) string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		switch last := len(lines) - 1; {
		case last < 0:
			lines = append(lines, word)
		case len(lines[last])+1+len(word) <= 120:
			lines[last] += " " + word
		default:
			lines = append(lines, indent+word)
		}
	}
	return strings.Join(lines, "\n")
}
