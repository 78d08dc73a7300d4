package state

import (
	"path"
	"strconv"
	"strings"
	"time"

	"lodestar/internal/randid"
	"lodestar/internal/state/record"
	"lodestar/internal/textfile"
)

// TextSource says what kind of file a Text comes from.
type TextSource int

// The sources of texts.
const (
	FromPlan TextSource = iota
	FromTask
	FromThread
	FromHandoff
	FromGrant
)

// Text is what people and agents wrote in one record, without its field names, ids and times.
type Text struct {
	Source     TextSource
	Plan, Task string
	// ID is that of a post, a handoff or a grant, and Handoff a handoff's kind.
	ID, Handoff string
	// Title is that of a plan or a task. Body has everything else, with a line break after each field.
	Title, Body string
	// At is the latest time that the record tells, or else when its plan was made. Order is a task's position.
	At    time.Time
	Order int
}

// textReader reads the texts of one plan. It is for one goroutine.
type textReader struct {
	*tree
	plan Text
	// scalars and body are used again for each record.
	// planCreated is the earliest time that a text of the plan can have.
	planCreated time.Time

	scalars []record.Scalar
	body    []byte
}

// text returns the text in a file of the plan's tree, and false for a file that holds none.
func (r *textReader) text(file string) (Text, bool, error) {
	top, rest, _ := strings.Cut(file, "/")
	text := Text{At: r.planCreated}
	name, isRecord := strings.CutSuffix(path.Base(file), ".yaml")
	name, isBody := strings.CutSuffix(name, ".txt")
	var err error
	switch {
	case file == documentFile:
		text = r.plan
		err = r.readDocument(&text)
	case top == tasksDir && isRecord:
		text.Source, text.Task = FromTask, name
		err = r.readRecord(file, &text)
	case top == grantsDir && isRecord:
		text.Source, text.Task, text.ID = FromGrant, subjectOf(rest), name
		err = r.readRecord(file, &text)
	case top == threadsDir && isBody:
		text.Source, text.Task, text.ID = FromThread, subjectOf(rest), name
		err = r.readBody(file, &text)
	case top == handoffsDir && isBody:
		text.Source, text.Task, text.ID = FromHandoff, subjectOf(rest), name
		text.Handoff = path.Base(path.Dir(file))
		err = r.readBody(file, &text)
	default:
		return text, false, nil
	}
	return text, err == nil, err
}

// subjectOf returns the task in a path that starts with its shard, or "" for a path that starts with "plan".
func subjectOf(file string) string {
	shard, rest, _ := strings.Cut(file, "/")
	if shard == "plan" {
		return ""
	}
	task, _, _ := strings.Cut(rest, "/")
	return task
}

func (r *textReader) readDocument(text *Text) error {
	data, err := r.optional(documentFile)
	if err != nil {
		return damagedRef(r.ref, err)
	}
	text.Body, _ = textfile.DecodeLossy(data) // a binary file has no words
	return nil
}

func (r *textReader) readBody(file string, text *Text) error {
	data, err := r.read(file)
	text.Body = string(data)
	// The id is one letter and then the time of writing.
	text.At = randid.TimeOf(text.ID[min(1, len(text.ID)):])
	return err
}

// readPlan reads the plan's own record, which the texts of its files need.
func (r *textReader) readPlan() error {
	r.plan = Text{Source: FromPlan}
	if err := r.readRecord(planFile, &r.plan); err != nil {
		return err
	}
	for _, s := range r.scalars {
		if at, err := time.Parse(time.RFC3339Nano, s.Value); err == nil && s.Top == "created" {
			r.planCreated = at
		}
	}
	return nil
}

func (r *textReader) readRecord(file string, text *Text) error {
	data, err := r.read(file)
	if err != nil {
		return err
	}
	r.scalars, err = record.AppendScalars(r.scalars[:0], data)
	if err != nil {
		return r.damaged(file, err)
	}
	r.body = r.body[:0]
	for _, s := range r.scalars {
		switch {
		case s.Top == "title":
			text.Title = s.Value
		case s.Top == "order":
			text.Order, _ = strconv.Atoi(s.Value) // it only breaks ties
		case s.Top == "edited", s.Key == "at", s.Key == "claimed", s.Key == "created":
			if at, err := time.Parse(time.RFC3339Nano, s.Value); err == nil && at.After(text.At) {
				text.At = at
			}
		case isFreeText(s.Key):
			r.body = append(r.body, s.Value...)
			r.body = append(r.body, '\n')
		}
	}
	text.Body = string(r.body)
	return nil
}

func isFreeText(key string) bool {
	switch key {
	case "description", "acceptance", "labels", "commit_message", "references", "artifacts", "rollback",
		"text", "reason", "summary", "next_action":
		return true
	}
	return false
}
