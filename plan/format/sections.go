package format

// Section is a part of a Markdown plan that belongs to no task.
type Section struct {
	// Heading is without its anchor. It is empty for the text before the first heading.
	Heading string
	// Level is the heading's, from 1, or 0 without a heading. Line counts from 1.
	Level, Line int
	// Anchor is the name in the heading's {#anchor}, if it has one.
	Anchor string
	// Body is the Markdown up to the next heading of any level, without the tasks in it. It may be empty.
	Body string
}

// sections collects the lines that no task takes.
type sections struct {
	all  []Section
	body passage
}

func (s *sections) add(l *line) {
	if l.kind == headingLine {
		s.endBody()
		heading, anchor := cutAnchor(l.text)
		s.all = append(s.all, Section{Heading: heading, Level: int(l.level), Line: l.number, Anchor: anchor})
		return
	}
	if l.kind == ruleLine {
		return
	}
	if len(s.all) == 0 {
		s.all = append(s.all, Section{Line: l.number})
	}
	s.body.add(l.raw, l.gap)
}

func (s *sections) endBody() {
	if s.body.Len() > 0 {
		s.all[len(s.all)-1].Body = s.body.String()
		s.body.Reset()
	}
}

func (s *sections) finish() []Section {
	s.endBody()
	return s.all
}
