package history

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/state"
)

// SearchRequest asks where words were written.
type SearchRequest struct {
	Text string `json:"text" cli:"arg" jsonschema:"the words to find, in any order and any letter case"`
	Plan string `json:"plan,omitempty" value:"PLAN" jsonschema:"only this plan"`
	ops.Page
}

// SearchHit is a record that holds all the words.
type SearchHit struct {
	Plan string `json:"plan"`
	Task string `json:"task,omitempty"`
	// Kind is plan, task, thread, handoff, question, answer or reason.
	Kind string `json:"kind"`
	// Handoff is the kind of handoff that holds the text, as handoff get takes it.
	Handoff string `json:"handoff,omitempty"`
	// Excerpt is one line around the words, without control characters.
	Excerpt string    `json:"excerpt"`
	At      time.Time `json:"at,omitzero"`
}

// SearchResult is a page of hits, the best first.
type SearchResult struct {
	Results []SearchHit `json:"results"`
	Total   int         `json:"total"`
	Cursor  string      `json:"cursor"`
}

// Search finds words in all that was written in plans.
var Search = ops.Op[SearchRequest, SearchResult]{Info: ops.Info{
	Name: "search", Effect: ops.Reads, Summary: "Find words in plans, tasks and what was said about them",
	Explain: `Looks in plans, tasks, threads, handoffs, questions, answers and reasons, also of plans that are over.
A result holds every word, also as a part of a longer one. Matches in titles come first, and then the newest.`,
}, Func: runSearch}

// match is a text that holds the words, with the key that sorts it among the others.
type match struct {
	state.Text
	key string
}

func runSearch(c *ops.Call, req SearchRequest) (res SearchResult, err error) {
	words := wordsOf(req.Text)
	if len(words) == 0 {
		return res, ops.Refuse(ops.InvalidInput, "the text to search for has no words")
	}
	refs, err := plansToSearch(c, req.Plan)
	if err != nil {
		return res, err
	}
	matches, failures, err := state.ScanTexts(c.Ctx, c.State, refs, func(text state.Text) (*match, bool) {
		inTitle, ok := words.match(text.Title, text.Body)
		if !ok {
			return nil, false
		}
		return &match{text, sortKey(&text, inTitle)}, true
	})
	if err != nil {
		return res, err
	}
	for _, ref := range refs {
		err := failures[ref.ID]
		if ops.HasCode(err, ops.CorruptState, ops.NewerFormat) {
			c.Warn("could not search all of plan %s: %v (see: lodestar doctor)", ref.ID, err)
		} else if err != nil {
			return res, err
		}
	}
	slices.SortFunc(matches, func(a, b *match) int { return strings.Compare(a.key, b.key) })
	res = SearchResult{Results: []SearchHit{}, Total: len(matches)}
	matches, res.Cursor, err = ops.CutPage(c, req.Page, matches, func(m *match) string { return m.key })
	for _, m := range matches {
		res.Results = append(res.Results, SearchHit{
			Plan: m.Plan, Task: m.Task, Kind: kindOf(&m.Text), Handoff: m.Handoff, At: m.At,
			Excerpt: words.excerpt(m.Title + "\n" + m.Body),
		})
	}
	return res, err
}

// plansToSearch returns the plan that is named, or all.
func plansToSearch(c *ops.Call, id string) ([]state.PlanRef, error) {
	if _, err := c.Open(); err != nil {
		return nil, err
	}
	if id == "" {
		return c.State.PlanRefs()
	}
	ref := state.PlanRef{ID: id}
	err := c.State.ViewPlan(id, func(p *state.Plan) error {
		ref.Tip = p.Commit()
		return nil
	})
	return []state.PlanRef{ref}, err
}

// sortKey puts the texts with more of the words in their titles first, then the newer ones, then in their plan's order.
func sortKey(text *state.Text, inTitle int) string {
	key := make([]byte, 0, 96)
	key = append(key, byte(math.MaxUint8-min(inTitle, math.MaxUint8)))
	key = binary.BigEndian.AppendUint64(key, uint64(math.MaxInt64-max(0, text.At.UnixMicro())))
	key = append(key, text.Plan...)
	key = append(key, 0)
	key = binary.BigEndian.AppendUint32(key, uint32(text.Order))
	key = append(key, cmp.Or(text.ID, text.Task)...)
	return string(key)
}

func kindOf(text *state.Text) string {
	switch {
	case text.Source == state.FromPlan:
		return "plan"
	case text.Source == state.FromTask:
		return "task"
	case text.Source == state.FromThread:
		return "thread"
	case text.Source == state.FromGrant:
		return "reason"
	case text.Handoff == messages.QuestionHandoff, text.Handoff == messages.AnswerHandoff:
		return text.Handoff
	case text.Handoff == messages.CommentHandoff, messages.IsReason(state.Handoff{Kind: text.Handoff}):
		return "reason"
	}
	return "handoff"
}
