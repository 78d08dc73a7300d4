package state

import (
	"cmp"
	"strings"

	"lodestar/internal/randid"
)

// Event says what one state commit did. Its fields hold ids and fixed words, never a user's text.
type Event struct {
	// Op is the operation's name, and ID tells this run of it from any other.
	Op, ID string
	// Summary is the subject line without the agent: "claim step-2".
	Summary string
	// Agent may be a person's id. A person is named only as the commit's author.
	Task, Agent string
	// Overruled is set on a commit that joins two histories.
	Overruled []Overruling
}

// noAuthor is the author of a commit that neither an agent nor a person made.
const noAuthor = "lodestar"

func (e Event) author() string {
	if name, isPerson := PersonName(e.Agent); isPerson {
		return name
	}
	return cmp.Or(Handle(e.Agent), noAuthor)
}

// PersonOf returns the name of the person who made a state commit with this author and event, or "".
func PersonOf(author string, e Event) string {
	if e.Agent != "" || author == noAuthor {
		return ""
	}
	return author
}

func (e Event) message() string {
	var b strings.Builder
	b.WriteString(cmp.Or(e.Summary, "update"))
	agent := AgentOnly(e.Agent)
	if agent != "" {
		b.WriteString(" (" + Handle(agent) + ")")
	}
	b.WriteString("\n\n")
	trailer := func(key, value string) {
		if value != "" {
			b.WriteString("Lodestar-" + key + ": " + value + "\n")
		}
	}
	trailer("Op", e.Op)
	trailer("Op-Id", cmp.Or(e.ID, randid.New(12)))
	trailer("Task", e.Task)
	trailer("Agent", agent)
	for _, o := range e.Overruled {
		trailer("Overruled", o.trailer())
	}
	return b.String()
}

// ParseEvent reads a state commit's message. A commit made by hand gives only a Summary.
func ParseEvent(message string) Event {
	var e Event
	var rest string
	e.Summary, rest, _ = strings.Cut(message, "\n")
	for line := range strings.Lines(rest) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch key {
		case "Lodestar-Op":
			e.Op = value
		case "Lodestar-Op-Id":
			e.ID = value
		case "Lodestar-Overruled":
			e.Overruled = append(e.Overruled, parseOverruling(value))
		case "Lodestar-Task":
			e.Task = value
		case "Lodestar-Agent":
			e.Agent = value
		}
	}
	e.Summary = strings.TrimSuffix(e.Summary, " ("+Handle(e.Agent)+")")
	return e
}

// Overruling says whose change lost when two clones' histories were joined. It holds ids and fixed words only.
type Overruling struct {
	Task, Agent string
	Kind        OverrulingKind
	// Name is that of the field or the file, or the new id of what was renamed.
	Name string
}

// OverrulingKind says what sort of change lost. Its values are stored in trailers.
type OverrulingKind string

// The kinds of Overruling.
const (
	OverruledClaim  OverrulingKind = "claim"
	OverruledStatus OverrulingKind = "status"
	OverruledField  OverrulingKind = "field"
	OverruledFile   OverrulingKind = "file"
	OverruledID     OverrulingKind = "renamed"
)

func (o Overruling) trailer() string {
	words := cmp.Or(o.Task, "-") + " " + cmp.Or(o.Agent, "-") + " " + string(o.Kind) + " " + o.Name
	return strings.Join(strings.Fields(words), " ") // a field's name may hold a line break
}

func parseOverruling(trailer string) Overruling {
	task, rest, _ := strings.Cut(trailer, " ")
	agent, what, _ := strings.Cut(rest, " ")
	kind, name, _ := strings.Cut(what, " ")
	return Overruling{
		Task:  strings.TrimPrefix(task, "-"),
		Agent: strings.TrimPrefix(agent, "-"),
		Kind:  OverrulingKind(kind),
		Name:  name,
	}
}
