// Package search holds what lodestar and its companion lodestar-context say to each other, and the way to ask. It is
// light: the packages below it, which do the searching, are linked only into the companion.
package search

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"lodestar/internal/prompt/brief"
	"lodestar/internal/settings"
)

// Protocol changes when one program could misread the other.
const Protocol = 1

// CacheName names the index's directory among a clone's local files.
const CacheName = "context"

// Request asks for the context of a task.
type Request struct {
	Protocol int `json:"protocol"`
	// Dir is the top of the worktree to search. With Commit, that is searched instead, and Dir is the repository.
	Dir    string `json:"dir"`
	Commit string `json:"commit,omitempty"`
	// Cache is the directory of the index.
	Cache string `json:"cache"`
	Query Query  `json:"query"`
	// Layers are those that only the caller knows. The companion adds what the files say.
	Layers []Layer `json:"layers,omitempty"`
	Budget int     `json:"budget"`
	// OnlyStrong leaves out code that scores low, although the budget has room for it.
	OnlyStrong bool `json:"only_strong,omitempty"`
	// PlanFile is the path of the file that the task comes from, which is not quoted as code.
	PlanFile string `json:"plan_file,omitempty"`
	// Servers holds only language servers that the caller trusts. Untrusted names the rest.
	Servers   []settings.LanguageServer `json:"servers,omitempty"`
	Untrusted []string                  `json:"untrusted,omitempty"`
	// Patience, if set, is when to answer with what there is, although the index or a retriever is not finished.
	TimeLimit time.Duration `json:"patience,omitempty"`
}

// Query is what to look for.
type Query struct {
	Title string `json:"title"`
	Body  string `json:"body,omitempty"`
	// Paths are globs of the files that the work is meant to change.
	Paths []string `json:"paths,omitempty"`
}

// Result is the context of a task.
type Result struct {
	Layers []Layer `json:"layers"`
	// Chunks is the code, the best first.
	Chunks []Chunk `json:"chunks"`
	// Tokens estimates the layers and chunks as they are printed. It is never above Budget.
	Tokens     int      `json:"tokens"`
	Budget     int      `json:"budget"`
	Retrievers []Report `json:"retrievers"`
	// Files counts the files that were searched, and Indexed those that this call had to read first.
	Files   int `json:"files"`
	Indexed int `json:"indexed"`
}

// LayerName names a layer.
type LayerName string

// The layers, in order.
const (
	Rules   LayerName = "rules"
	Project LayerName = "project"
	Task    LayerName = "task"
	Stage   LayerName = "stage"
	Errors  LayerName = "errors"
)

// Layer is a part of the context that is not searched for.
type Layer struct {
	Name   LayerName `json:"name"`
	Text   string    `json:"text"`
	Tokens int       `json:"tokens"`
	Cut    bool      `json:"cut,omitempty"`
}

// Chunk is a symbol, or a piece of one.
type Chunk struct {
	Path      string      `json:"path"`
	StartLine int         `json:"start_line"`
	EndLine   int         `json:"end_line"`
	Symbol    string      `json:"symbol,omitempty"`
	Text      string      `json:"text"`
	Tokens    int         `json:"tokens"`
	Cut       bool        `json:"cut,omitempty"`
	FoundBy   []Retriever `json:"found_by"`
}

// String quotes the chunk in Markdown. The fence is longer than any in the text, so that the text cannot end it.
func (c Chunk) String() string {
	longest := 2
	for run := range strings.FieldsFuncSeq(c.Text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	head := strings.TrimSpace(fmt.Sprintf("%s:%d-%d %s", c.Path, c.StartLine, c.EndLine, c.Symbol))
	return strings.ReplaceAll(head, "\n", " ") + "\n" + fence + "\n" + c.Text + "\n" + fence + "\n\n"
}

// Retriever names a way to find code.
type Retriever string

// The retrievers.
const (
	Words     Retriever = "words"
	Structure Retriever = "structure"
	Meaning   Retriever = "meaning"
)

// Status is how a retriever fared.
type Status string

// The statuses. A partial retriever has contributed, though not all of its work succeeded.
const (
	Ran     Status = "ran"
	Partial Status = "partial"
	Failed  Status = "failed"
	Off     Status = "off"
)

// Report says whether a retriever ran, and if not why.
type Report struct {
	Name   Retriever `json:"name"`
	Status Status    `json:"status"`
	Detail string    `json:"detail,omitempty"`
}

// Sections returns the layers and then the code, as parts of a brief.
func (r *Result) Sections() (sections []brief.Section) {
	for _, layer := range r.Layers {
		sections = append(sections, brief.Section{Heading: formatOf(layer.Name).heading, Body: layer.Text})
	}
	var code strings.Builder
	for _, chunk := range r.Chunks {
		code.WriteString(chunk.String())
	}
	return append(sections, brief.Section{Heading: codeHeading, Body: code.String()})
}

// Tokens estimates what a text costs a model. Tokenizers differ, so it errs on the high side for ordinary code and
// prose: a token for three ASCII characters, and one for each other character.
func Tokens(text string) int {
	thirds := 0
	for _, r := range text {
		thirds++
		if r >= utf8.RuneSelf {
			thirds += 2
		}
	}
	return (thirds + 2) / 3
}

// Markdown returns the text that Tokens counts.
func (r *Result) Markdown() string {
	var text strings.Builder
	for _, section := range r.Sections() {
		if section.Body != "" {
			text.WriteString("### " + section.Heading + "\n\n" + strings.TrimRight(section.Body, "\n") + "\n\n")
		}
	}
	return text.String()
}
