package main

import (
	"fmt"
	"strings"

	"lodestar/internal/cli"
)

// manPages returns the program's page and one for each command, by name.
func manPages(root cli.Description) map[string]string {
	pages, index := map[string]string{}, manPage(root, root.Path+" [COMMAND]")
	index.section("COMMANDS")
	for _, command := range root.Leaves() {
		index.item(manName(command)+"(1)", command.Summary)
		page := manPage(command, synopsis(command))
		page.section("SEE ALSO")
		page.text(root.Path + "(1), for the flags that every command takes, and the exit statuses")
		pages[manName(command)] = page.String()
	}
	index.section("EXIT STATUS")
	meanings, codes := exitMeanings()
	for status, meaning := range meanings {
		separator := ": "
		for _, code := range codes[status] {
			meaning, separator = meaning+separator+string(code), ", "
		}
		index.item(fmt.Sprint(status), meaning)
	}
	pages[manName(root)] = index.String()
	return pages
}

func manName(d cli.Description) string { return strings.ReplaceAll(d.Path, " ", "-") }

func manPage(d cli.Description, usage string) *roff {
	page := &roff{}
	page.printf(".TH %s 1 \"\" Lodestar \"Lodestar Manual\"\n.nh\n.ad l\n", escape(strings.ToUpper(manName(d))))
	page.section("NAME")
	page.printf("%s \\- %s\n", escape(manName(d)), escape(d.Summary))
	page.section("SYNOPSIS")
	page.text(usage)
	page.section("DESCRIPTION")
	page.text(d.Explain)
	if len(d.Args)+len(d.Flags) > 0 {
		page.section("OPTIONS")
	}
	for _, arg := range d.Args {
		page.item(strings.ToUpper(arg.Name), arg.Help)
	}
	for _, flag := range d.Flags {
		page.item(spelling(flag), flag.Help)
	}
	if len(d.Examples) > 0 {
		page.section("EXAMPLES")
	}
	for _, example := range d.Examples {
		page.item(example.Line, example.Purpose+".")
	}
	return page
}

// roff is a page in the language of man.
type roff struct{ strings.Builder }

func (r *roff) printf(format string, args ...any) { fmt.Fprintf(&r.Builder, format, args...) }

func (r *roff) section(name string) { r.printf(".SH %s\n", name) }

func (r *roff) item(name, help string) {
	r.printf(".TP\n\\fB%s\\fR\n", escape(name))
	r.text(help)
}

// text starts each line with a character of no width, so that none is taken for a request.
func (r *roff) text(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		if line == "" {
			r.WriteString(".sp\n")
		} else {
			r.printf("\\&%s\n", escape(line))
		}
	}
}

func escape(text string) string { return strings.NewReplacer(`\`, `\e`, "-", `\-`).Replace(text) }
