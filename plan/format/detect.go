package format

import (
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"lodestar/internal/textfile"
)

// source is a decoded file. Each way of parsing it runs at most once, for detection and reading together.
type source struct {
	text     string
	markdown func() *markdown
	// json holds the first JSON value, and the stream of the rest.
	json func() (jsonStart, error)
}

type jsonStart struct {
	first *yaml.Node
	rest  *jsonStream
}

func open(data []byte) (*source, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	text = textfile.Unfenced(textfile.Uncoloured(text))
	if err := checkBlocks(text); err != nil {
		return nil, err
	}
	return &source{
		text:     text,
		markdown: sync.OnceValue(func() *markdown { return parseMarkdown(text) }),
		json: sync.OnceValues(func() (jsonStart, error) {
			stream, err := newJSONStream(text)
			if err != nil {
				return jsonStart{}, err
			}
			first, err := stream.next()
			return jsonStart{first, stream}, err
		}),
	}, nil
}

// jsonDocument returns the only JSON value in the file.
func (s *source) jsonDocument() (*yaml.Node, error) {
	start, err := s.json()
	if err != nil {
		return nil, err
	}
	second, err := start.rest.next()
	if second != nil {
		return nil, syntaxErrorf(second.Line, "invalid JSON: more follows the end of the document")
	}
	return start.first, err
}

func (s *source) detect() (Name, error) {
	switch {
	case looksLikeJSON(s.text):
		return s.detectJSON()
	case looksLikeBacklogMD(s):
		return BacklogMD, nil
	case looksLikeSpec(s.text):
		return SpecYAML, nil
	case looksLikeSpecKit(s.markdown()):
		return SpecKit, nil
	}
	return Tugplan, nil
}

func looksLikeJSON(text string) bool {
	text = strings.TrimSpace(text)
	for strings.HasPrefix(text, "//") || strings.HasPrefix(text, "/*") || strings.HasPrefix(text, "<<<<<<<") {
		end := "\n"
		if text[1] == '*' {
			end = "*/"
		}
		_, text, _ = strings.Cut(text, end)
		text = strings.TrimSpace(text)
	}
	if rest, ok := strings.CutPrefix(text, "["); ok {
		rest = strings.TrimSpace(rest)
		return rest == "]" || strings.HasPrefix(rest, "{")
	}
	// Markdown may open with an anchor or a template's tag.
	return strings.HasPrefix(text, "{") && !strings.ContainsAny(text[1:min(len(text), 2)], "#{%")
}

func (s *source) detectJSON() (Name, error) {
	start, err := s.json()
	if err != nil {
		return "", err
	}
	top := start.first
	tasks := lookup(top, "tasks")
	switch {
	case ralphStories(top) != nil:
		return Ralph, nil
	case isKind(tasks, yaml.MappingNode) && lookup(tasks, "id") == nil && lookup(tasks, "tasks") == nil,
		isKind(lookup(lookup(top, "project"), "name"), yaml.ScalarNode):
		return SpecYAML, nil
	case tasks != nil || len(taskMasterTags(top)) > 0:
		return TaskMaster, nil
	}
	if records := elements(top); len(records) > 0 && lookup(records[0], "subtasks") == nil &&
		(lookup(records[0], "id") != nil || lookup(records[0], "issuetype") != nil || hasExportMark(records[0])) {
		return Beads, nil
	}
	return "", syntaxErrorf(1,
		`the JSON is in no known format: it has neither Task Master's "tasks" nor beads records with an "id", `+
			`nor Ralph's "userStories"`)
}

// looksLikeSpec reports whether text opens as YAML and has a "tasks" or "project" block at the top. It does not parse,
// so that a broken spec gets a YAML error and is not taken for a plan without steps.
func looksLikeSpec(text string) bool {
	if body := withoutFrontMatter(text); strings.TrimSpace(body) != "" {
		text = body
	}
	margin, block := -1, ""
	for l := range strings.Lines(text) {
		l = plainSpaces(l)
		content := strings.TrimSpace(l)
		if content == "" || content == "---" || content[0] == '%' {
			continue
		}
		indent := len(l) - len(strings.TrimLeft(l, " \t"))
		if content[0] == '#' {
			if h, _ := parseStepHeading(content); indent == 0 && strings.HasPrefix(content, "##") && h.wellFormed() {
				return false
			}
			continue
		}
		if margin < 0 {
			margin = indent
			if !isYAMLKey(content) {
				return false
			}
		}
		entry, _ := withoutBullet(content)
		inBlock := block != "" && (indent > margin || block == "tasks")
		if inBlock && isYAMLKey(strings.TrimPrefix(entry, "{")) {
			return true
		}
		block = ""
		if indent > margin {
			continue
		}
		if strings.HasPrefix(content, "```") {
			return false
		}
		key, value, _ := strings.Cut(content, ":")
		key, value = fold(strings.Trim(key, `"' `)), strings.TrimSpace(value)
		if key == "tasks" || key == "project" {
			isTaskList := strings.HasPrefix(value, "[{") || value == "[]" || value == "null" || value == "~"
			switch {
			case value == "" || value[0] == '#' || value[0] == '&':
				block = key
			case value[0] == '{' || key == "tasks" && isTaskList:
				return true
			}
		}
	}
	return block == "tasks"
}

// looksLikeSpecKit reports whether a document has spec-kit's tasks. Steps may number their tests "T01", and task lists
// may close with a few "Step 1" headings, so where there are both, the place of the first task decides.
func looksLikeSpecKit(doc *markdown) bool {
	for i := range doc.lines {
		l := &doc.lines[i]
		if _, ok := parseKitTask(l); ok {
			title, _ := introduction(doc.lines[:i])
			_, titled := cutPrefixFold(title, "tasks:")
			for at, h := range findSteps(doc.lines) {
				if h.anchor != "" || at < i && !titled {
					return false
				}
			}
			return true
		}
	}
	return false
}
