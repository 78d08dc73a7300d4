// Package format reads plan files into tasks, and writes tasks as a spec.yaml.
//
// It reads Markdown plans (tugplans and ordinary outlines), Lodestar's spec.yaml, beads' issues.jsonl, spec-kit's
// tasks.md and Task Master's tasks.json, and tells them apart by content. What it cannot carry over, it reports with a
// line number.
//
// [Read] is the way in. It takes files as editors and chats leave them: with any line ends, and even inside a code
// fence. Text that is not Unicode is read as Windows-1252, with a warning. [WriteSpec] is the way out. Both work on
// bytes alone, and are safe for concurrent use.
package format

import (
	"errors"
	"fmt"
	"strings"

	"lodestar/internal/textfile"
	"lodestar/plan"
)

// Name identifies a format.
type Name string

// The formats.
const (
	Tugplan    Name = "tugplan"
	SpecYAML   Name = "spec-yaml"
	Beads      Name = "beads"
	SpecKit    Name = "spec-kit"
	TaskMaster Name = "taskmaster"
	Ralph      Name = "ralph"
	BacklogMD  Name = "backlog-md"
	// Outline is any other Markdown, whose headings or list items are its tasks.
	Outline Name = "outline"
)

// Names lists every format.
func Names() []Name {
	return []Name{Tugplan, SpecYAML, Beads, SpecKit, TaskMaster, Ralph, BacklogMD, Outline}
}

// SameKind reports whether one file may be read in either format as it is edited.
func (n Name) SameKind(other Name) bool {
	return n == other || n == Tugplan && other == Outline || n == Outline && other == Tugplan
}

// Options says how to read a file. The zero value suits most.
type Options struct {
	// Format is recognised by content if it is empty. Text in which no format finds a task is a Tugplan.
	Format Name
	// Sequential makes each step that states no dependency follow its previous sibling.
	Sequential bool
	// Tag picks a Task Master tag. The default is master, or the only one.
	Tag string
	// Unit says which parts of an Outline are its tasks: a word that numbers them, such as "phase", or "heading",
	// "subheading", "item", "subitem" or "todo". By default the reader chooses.
	Unit string
}

// Document is what a plan file says.
type Document struct {
	// Format is the one that the file was read as.
	Format Name
	// Title is empty if the file has none.
	Title string
	// Purpose is the plan's stated purpose or its opening paragraph. It may be empty.
	Purpose string
	// Tasks are in file order. Their ids are valid, and they have no UID or Origin.
	Tasks []plan.Task
	// Sections are the parts of a Markdown plan that belong to no task, in file order.
	Sections []Section
	// Reading says how the file was understood.
	Reading Reading
	// Diagnostics are the reader's and plan.Check's, ordered by line.
	Diagnostics []plan.Diagnostic
	// Skipped holds the ids of deleted records.
	Skipped []string
}

// SyntaxError says why a file cannot be read at all.
type SyntaxError struct {
	// Line counts from 1.
	Line    int
	Message string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

func syntaxErrorf(line int, format string, args ...any) error {
	return &SyntaxError{Line: line, Message: fmt.Sprintf(format, args...)}
}

// Read reads a plan file. It fails with a *SyntaxError, or with an error that wraps plan.ErrTooLarge. The faults of a
// readable file, such as a cycle, are Diagnostics and not errors, since a draft may be unfinished.
func Read(data []byte, opts Options) (*Document, error) {
	doc, err := read(data, opts)
	if unreadable, ok := errors.AsType[*textfile.Error](err); ok {
		return nil, &SyntaxError{Line: unreadable.Line, Message: unreadable.Message}
	}
	return doc, err
}

func read(data []byte, opts Options) (*Document, error) {
	src, err := open(data)
	if err != nil {
		return nil, err
	}
	d := &draft{Document: Document{Format: opts.Format}}
	if d.Format == "" {
		d.Format, err = src.detect()
		if err != nil {
			return nil, err
		}
		d.Format = markdownFormat(d.Format, src, opts.Unit)
	}
	switch d.Format {
	case Outline:
		readOutline(d, src, opts)
	case Tugplan:
		readTugplan(d, src.markdown(), opts)
	case SpecKit:
		readSpecKit(d, src.markdown())
	case SpecYAML:
		readSpec(d, src)
	case Beads:
		readBeads(d, src)
	case Ralph:
		readRalph(d, src)
	case BacklogMD:
		readBacklogMD(d, src)
	case TaskMaster:
		readTaskMaster(d, src, opts.Tag)
	default:
		d.fail(syntaxErrorf(1, "unknown format %q: the formats are %v", d.Format, Names()))
	}
	if opts.Tag != "" && d.Format != TaskMaster {
		d.warn(1, "", codeIgnoredTag, "tag %q was ignored: only Task Master files have tags", opts.Tag)
	}
	if opts.Unit != "" && d.Format != Outline && !strings.EqualFold(opts.Unit, d.fixedUnit()) {
		d.warn(1, "", codeIgnoredUnit, "unit %q was ignored: only Markdown outlines have a choice of units", opts.Unit)
	}
	if warning := textfile.EncodingWarning(data); warning != "" {
		d.warn(1, "", codeAssumedEncoding, "%s", warning)
	}
	doc, err := d.finish(opts)
	if err != nil {
		return nil, err
	}
	d.explain()
	return doc, nil
}
