package format

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"lodestar/internal/textfile"
	"lodestar/plan"
)

// looksLikeBacklogMD reports whether a text is a folder's document, or has the front matter of a Backlog.md task. It
// does not parse, so that broken front matter gets a YAML error.
func looksLikeBacklogMD(src *source) bool {
	if strings.HasPrefix(src.text, fileMarkStart) {
		return true
	}
	has := map[string]bool{}
	for l := range strings.Lines(frontMatterOf(plainSpaces(src.text))) {
		key, _, _ := strings.Cut(l, ":")
		has[fold(key)] = true
	}
	if !has["id"] || !has["title"] || has["todos"] || has["tasks"] {
		return false
	}
	if has["createddate"] && has["assignee"] {
		return true
	}
	// A plan may have such front matter too, and then its steps are the tasks.
	for range findSteps(src.markdown().lines) {
		return false
	}
	return has["status"] && (has["createddate"] || has["assignee"] || has["dependencies"] || has["parenttaskid"] ||
		strings.Contains(strings.ToLower(src.text), "# acceptance criteria"))
}

// frontMatterOf returns a text up to the end of its front matter, without the closing line.
func frontMatterOf(text string) string {
	front := text[:len(text)-len(withoutFrontMatter(text))]
	return strings.TrimSuffix(strings.TrimRight(front, " \t\n"), "---")
}

func readBacklogMD(d *draft, src *source) {
	files := splitFolder(src.text)
	for _, file := range files {
		readBacklogFile(d, file)
		if d.err != nil {
			d.err = inFile(file.name, d.err)
			return
		}
	}
	switch {
	case files == nil:
		readBacklogFile(d, folderFile{text: src.text})
		if len(d.Tasks) == 1 {
			d.Title = d.Tasks[0].Title
		}
	case len(d.Tasks) == 0:
		d.fail(syntaxErrorf(1, `no file of the folder is a Backlog.md task, such as "task-1 - Title.md": `+
			"to read another kind of plan, name its file"))
	default:
		d.Title = "Backlog.md tasks"
	}
	slices.SortStableFunc(d.Tasks, func(a, b plan.Task) int {
		return slices.Compare(backlogNumber(a.ID), backlogNumber(b.ID))
	})
	linkByNumber(d)
	d.dropDangling(true)
	d.unblockWaiting()
}

// inFile makes an error name the file of a folder that its line counts in.
func inFile(name string, err error) error {
	if fault, ok := errors.AsType[*textfile.Error](err); ok {
		return syntaxErrorf(fault.Line, "in %s: %s", name, fault.Message)
	}
	if fault, ok := errors.AsType[*SyntaxError](err); ok {
		return syntaxErrorf(fault.Line, "in %s: %s", name, fault.Message)
	}
	return fmt.Errorf("%s: %w", name, err)
}

func readBacklogFile(d *draft, file folderFile) {
	text := plainSpaces(file.text)
	front, err := textfile.ParseYAML(withoutPeople(frontMatterOf(text)))
	if err != nil {
		d.fail(err)
		return
	}
	r := d.record(front, "the front matter")
	namedID, namedTitle := parseBacklogName(file.name)
	id := cmp.Or(r.word("id"), namedID)
	if id == "" && file.name != "" {
		d.warn(1, "", codeNotWork, "%s was not read: neither its front matter nor its name has a task's id", file.name)
		return
	}
	t := r.task(id)
	setBacklogStatus(&t, r)
	r.priority(&t, aroundDefault())
	t.Labels = append(r.words("labels"), r.word("milestone"))
	t.Parent = r.word("parenttaskid", "parent")
	t.DependsOn, t.DependsLine = r.words("dependencies", "dependson"), r.lineOf("dependencies", "dependson")
	t.References = strings.Join(append(r.texts("references"), r.texts("documentation")...), "\n")
	readBacklogBody(&t, parseMarkdown(text).lines)
	t.Title = cmp.Or(t.Title, namedTitle)
	t.Description = paragraphs(r.text("description"), t.Description)
	isOpen := func(item plan.Item) bool { return item.State != plan.Completed }
	if r.word("status") == "" && len(t.Checklist) > 0 && !slices.ContainsFunc(t.Checklist, isOpen) {
		t.Progress.Status = plan.Verified
	}
	d.add(t)
}

// withoutPeople blanks the assignee and the reporter. Backlog.md allows "@name" there, which YAML does not.
func withoutPeople(front string) string {
	var kept strings.Builder
	inPeople := false
	for l := range strings.Lines(front) {
		if key, _, _ := strings.Cut(l, ":"); unicode.IsLetter(rune(l[0])) {
			inPeople = slices.Contains([]string{"assignee", "assignees", "reporter"}, fold(key))
		}
		if inPeople {
			l = "\n"
		}
		kept.WriteString(l)
	}
	return kept.String()
}

// parseBacklogName reads a name such as "task-7 - Add-a-flag.md". It returns nothing for any other.
func parseBacklogName(name string) (id, title string) {
	id, title, _ = strings.Cut(strings.TrimSuffix(path.Base(name), path.Ext(name)), " - ")
	if !strings.Contains(id, "-") || !unicode.IsLetter(rune(id[0])) || backlogNumber(id) == nil {
		return "", ""
	}
	return id, strings.ReplaceAll(title, "-", " ")
}

// setBacklogStatus reads a status, which is the name of a column on the project's board.
func setBacklogStatus(t *plan.Task, r record) {
	switch r.status() {
	case "done", "verified":
		t.Progress.Status = plan.Verified
	case "cancelled", "won'tdo", "wontdo", "won'tfix", "wontfix":
		t.Progress.Status = plan.Cancelled
	case "draft", "deferred", "onhold":
		t.Progress.Status = plan.Todo
	case "blocked":
		t.Progress.Status = plan.Blocked
	case "ready", "todo", "backlog", "doing":
	default:
		r.warnStatus(t)
	}
}

// readBacklogBody makes the boxes a task's checklist, and the rest its description.
func readBacklogBody(t *plan.Task, lines []line) {
	var description strings.Builder
	// A heading is kept back until text follows it, since one over nothing but boxes says nothing.
	var heading *line
	inBox := false
	write := func(l *line) {
		if l.gap || l.kind == headingLine {
			description.WriteString("\n")
		}
		description.WriteString(l.raw + "\n")
	}
	for i := range lines {
		l := &lines[i]
		box, isBox := l.checkbox()
		inBox = isBox || inBox && l.wrapped
		switch {
		case isBox:
			t.Checklist = append(t.Checklist, backlogItem(box, lines[i+1:]))
		case inBox:
		case l.kind == headingLine && i == 0 && l.level == 1:
			t.Title = cmp.Or(t.Title, strings.TrimLeft(strings.TrimPrefix(l.text, t.ID), " :-"))
		case l.kind == headingLine && strings.EqualFold(l.text, "description"):
		case l.kind == headingLine:
			if heading != nil && heading.level < l.level {
				write(heading)
			}
			heading = l
		default:
			if heading != nil {
				write(heading)
				heading = nil
			}
			write(l)
		}
	}
	t.Description = strings.TrimSpace(description.String())
}

// backlogItem makes an item of a box and the lines that it wraps onto, without its number.
func backlogItem(box checkbox, following []line) plan.Item {
	parts := []string{box.text}
	if number, rest, ok := strings.Cut(box.text, " "); ok && strings.TrimRight(number, "0123456789") == "#" {
		parts[0] = strings.TrimSpace(rest)
	}
	for i := range following {
		if _, isBox := following[i].checkbox(); isBox || !following[i].wrapped {
			break
		}
		parts = append(parts, following[i].text)
	}
	item := plan.Item{Kind: plan.KindTask, State: box.state, Text: strings.Join(parts, " ")}
	if item.State == plan.Deferred {
		item.Reason = deferredInFile
	}
	return item
}

// backlogNumber returns the numbers of an id such as "task-7.02", or nil if it has none.
func backlogNumber(id string) []int {
	var numbers []int
	for part := range strings.SplitSeq(id[strings.LastIndex(id, "-")+1:], ".") {
		number, err := strconv.Atoi(part)
		if err != nil {
			return nil
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// linkByNumber finds the targets of links whose ids differ in leading zeros, or have no prefix or the default one,
// and gives a task with a dotted id its parent.
func linkByNumber(d *draft) {
	ix := indexTasks(d.Tasks)
	byNumber := map[string]string{}
	for i := range d.Tasks {
		if number := backlogNumber(d.Tasks[i].ID); number != nil {
			byNumber[fmt.Sprint(number)] = d.Tasks[i].ID
		}
	}
	prefix := func(id string) string { return strings.ToLower(id[:strings.LastIndex(id, "-")+1]) }
	resolve := func(id string) string {
		_, exact := ix.find(id)
		target, found := byNumber[fmt.Sprint(backlogNumber(id))]
		if !exact && found && slices.Contains([]string{"", "task-", prefix(target)}, prefix(id)) {
			return target
		}
		return id
	}
	for i := range d.Tasks {
		t := &d.Tasks[i]
		t.Parent = resolve(t.Parent)
		if number := backlogNumber(t.ID); t.Parent == "" && len(number) > 1 {
			t.Parent = byNumber[fmt.Sprint(number[:len(number)-1])]
		}
		for j := range t.DependsOn {
			t.DependsOn[j] = resolve(t.DependsOn[j])
		}
	}
}
