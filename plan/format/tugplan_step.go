package format

import (
	"strings"

	"lodestar/plan"
)

// field is a labelled part of a step.
type field uint8

const (
	// The fields up to rollbackField collect text.
	descriptionField field = iota
	commitField
	referencesField
	artifactsField
	rollbackField

	dependsField
	tasksField
	testsField
	checkpointField
)

func fieldNamed(name string) field {
	switch name {
	case "depends on", "depends", "depends-on", "depends_on", "dependson", "depend on", "depends upon",
		"dependencies", "dependency", "blocked by":
		return dependsField
	case "commit", "commit message":
		return commitField
	case "references", "reference", "refs":
		return referencesField
	case "artifacts", "artifact", "artefacts":
		return artifactsField
	case "rollback", "roll back":
		return rollbackField
	case "tasks", "task":
		return tasksField
	case "tests", "test":
		return testsField
	case "checkpoint", "checkpoints":
		return checkpointField
	}
	return descriptionField
}

// step sorts the lines under a step's heading into its fields.
type step struct {
	task   plan.Task
	number string
	level  uint8
	// depth is the number of steps around this one.
	depth int

	texts   [rollbackField + 1]passage
	depends []dependsLine
	// field takes the next line, and kind is that of the next checkbox.
	field field
	kind  plan.Kind
	// inline is set if the field's value began on the label's line, and listed if the label was itself a list item.
	inline, listed bool
	// filled is set once the field has a value, and labelled once the step has a label outside a list.
	filled, labelled bool

	// wrapping holds the lines of the checkbox being read, and inItem is set until its nested lines end.
	wrapping []string
	inItem   bool
	// context holds the label and the checkbox above the current line, and rule a rule. They enter the description
	// only if more of it follows, which would make no sense without them.
	context struct{ rule, label, item string }
	// unlisted holds the lines of checkboxes that became no item.
	unlisted []int
}

// dependsLine is a statement of dependencies, which may run over several lines.
type dependsLine struct {
	number int
	parts  []string
	// brackets is the number of round brackets left open.
	brackets int
	// inSentence is set if it was found among other words, where "depends on" may be about anything.
	inSentence bool
}

func (s *step) read(l *line) {
	if l.kind == ruleLine {
		s.begin(descriptionField)
		s.context.rule = l.text
		return
	}
	if box, ok := l.checkbox(); ok {
		s.checkbox(l, box)
		return
	}
	if l.kind == proseLine {
		if name, ok := parseLabel(l.text); ok && s.label(l, name) {
			return
		}
	}
	if s.wrapping != nil && l.wrapped {
		s.wrapping = append(s.wrapping, l.text)
		return
	}
	s.endItem()
	s.inItem = s.inItem && l.nested()
	if !s.inItem {
		s.context.item = ""
	}
	switch {
	case s.field == dependsField && s.continuesDepends(l):
		s.addDepends(l.text)
	case s.field != descriptionField && s.field <= rollbackField && s.continuesText(l):
		s.texts[s.field].add(l.raw, l.gap)
		s.filled = true
	default:
		s.field = descriptionField
		s.describe(l.raw, l.gap)
	}
}

func (s *step) describe(text string, gap bool) {
	description := &s.texts[descriptionField]
	if description.Len() > 0 {
		description.add(s.context.rule, true)
	}
	description.add(s.context.label, true)
	description.add(s.context.item, false)
	description.add(text, gap || s.context.rule != "" && s.context.label == "")
	s.context.rule, s.context.label, s.context.item = "", "", ""
}

func (s *step) begin(f field) {
	s.endItem()
	s.field, s.inline, s.listed, s.filled, s.inItem = f, false, false, false, false
	s.context.label, s.context.item = "", ""
}

// label starts the field that a line names, and reports whether it did.
func (s *step) label(l *line, name label) bool {
	f := fieldNamed(name.name)
	switch {
	case f == descriptionField:
		if !name.bold || l.bullet || l.nested() || l.wrapped && l.depth == 0 && !name.colon {
			return false
		}
		if name.namesFile() && s.field != descriptionField && s.field <= rollbackField && !s.inline {
			s.texts[s.field].add(l.raw, l.gap)
			return true
		}
		if role := strings.ToLower(strings.Trim(name.value, "`")); name.name == "role" && plan.CheckID(role) == nil {
			s.task.Labels = append(s.task.Labels, plan.RoleLabel+role)
		}
		s.begin(f)
		if name.colon && !name.namesFile() {
			s.kind = plan.KindTask
		}
		s.describe(l.raw, true)
		return true
	case f == dependsField:
		// Under Artifacts, "Dependencies: serde" lists libraries.
		if (l.depth > 0 || !name.bold) && strings.HasPrefix(name.name, "dependenc") &&
			!strings.Contains(name.value, "#") {
			return false
		}
	case !name.colon && name.value != "" && (l.wrapped || l.depth > 0 || f >= tasksField),
		l.nested() && name.value != "",
		l.bullet && (s.labelled || l.depth > 1),
		f == commitField && s.texts[commitField].Len() > 0 && !name.bold:
		return false
	}
	s.labelled = s.labelled || !l.bullet && f != dependsField
	s.open(l, f, name.value)
	s.listed = l.bullet
	return true
}

// subheading reads a heading inside the step, which may stand for a label.
func (s *step) subheading(l *line) {
	text, _ := cutAnchor(l.text)
	s.open(l, fieldNamed(labelName(text)), "")
}

func (s *step) open(l *line, f field, value string) {
	if f == commitField && s.texts[commitField].Len() > 0 {
		f = descriptionField
	}
	s.begin(f)
	s.kind, s.inline, s.filled = plan.KindTask, value != "", value != ""
	switch f {
	case descriptionField:
		s.describe(l.raw, true)
	case dependsField:
		s.depends = append(s.depends, dependsLine{number: l.number})
		s.addDepends(value)
	case tasksField, testsField, checkpointField:
		s.kind = [...]plan.Kind{plan.KindTask, plan.KindTest, plan.KindCheckpoint}[f-tasksField]
		if box, ok := parseCheckbox(value); ok {
			s.checkbox(l, box)
		} else if value != "" {
			s.describe(l.raw, true)
		} else {
			s.context.label = l.raw
		}
	default:
		s.texts[f].add(value, true)
	}
}

func (s *step) continuesText(l *line) bool {
	switch {
	case s.listed:
		return l.nested() || l.wrapped
	case !s.filled || !l.gap || l.nested():
		return true
	}
	return !s.inline && (l.depth > 0 || l.kind == codeLine || strings.HasPrefix(l.text, "|"))
}

func (s *step) continuesDepends(l *line) bool {
	switch {
	case l.kind != proseLine:
		return false
	case l.bullet:
		return !s.inline && (!s.listed || l.nested())
	case !s.filled:
		return !l.gap || strings.HasPrefix(strings.TrimLeft(l.text, "[`"), "#")
	case !l.wrapped:
		return false
	}
	current := &s.depends[len(s.depends)-1]
	previous := current.parts[len(current.parts)-1]
	lastWord := previous[strings.LastIndexByte(previous, ' ')+1:]
	return l.depth > 0 || current.brackets > 0 || strings.HasPrefix(strings.TrimLeft(l.text, "[`"), "#") ||
		strings.HasSuffix(lastWord, ",") || lastWord == "and" || isRangeWord(lastWord) && len(previous) > len(lastWord)
}

func (s *step) addDepends(text string) {
	text = withoutComments(text)
	if text != "" {
		current := &s.depends[len(s.depends)-1]
		current.parts = append(current.parts, text)
		current.brackets += strings.Count(text, "(") - strings.Count(text, ")")
		s.filled = true
	}
}

func (s *step) checkbox(l *line, box checkbox) {
	s.endItem()
	// A rollback is for when things go wrong, so its boxes must not stand between the step and done.
	if s.field == rollbackField {
		s.texts[rollbackField].add(l.raw, l.gap)
		s.unlisted, s.filled = append(s.unlisted, l.number), true
		return
	}
	if s.field == dependsField && !s.inline && strings.HasPrefix(strings.TrimLeft(box.text, "[`"), "#") {
		s.addDepends(box.text)
		return
	}
	if box.text == "" {
		s.unlisted = append(s.unlisted, l.number)
		return
	}
	s.task.Checklist = append(s.task.Checklist, box.item(s.kind))
	s.field, s.inItem, s.wrapping = descriptionField, true, []string{box.text}
}

func (s *step) endItem() {
	if s.wrapping != nil {
		item := &s.task.Checklist[len(s.task.Checklist)-1]
		item.Text = strings.Join(s.wrapping, " ")
		s.context.item, s.wrapping = "- "+item.Text, nil
	}
}

func (s *step) finish(d *draft) plan.Task {
	s.begin(descriptionField)
	t := s.task
	if len(s.unlisted) > 0 {
		d.warn(s.unlisted[0], t.ID, codeStrayCheckboxes, "%s of %s, empty or under Rollback, went to no checklist",
			count(len(s.unlisted), "checkbox", "checkboxes"), t.ID)
	}
	message, remark := commitMessage(strings.TrimSpace(s.texts[commitField].String()))
	if remark != "" {
		s.describe("**Commit:** "+remark, true)
	}
	t.CommitMessage, t.Description = message, s.texts[descriptionField].String()
	t.References, t.Artifacts = s.texts[referencesField].String(), s.texts[artifactsField].String()
	t.Rollback = s.texts[rollbackField].String()
	return t
}
