package messages

import (
	"slices"
	"strings"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
)

// ReasonKind says which change of status a reason explains.
type ReasonKind string

// The kinds of reason.
const (
	Hold         ReasonKind = "hold"
	Rejection    ReasonKind = "rejection"
	Reopening    ReasonKind = "reopening"
	Cancellation ReasonKind = "cancellation"
	// Question and Answer are found only in a task's History.
	Question ReasonKind = QuestionHandoff
	Answer   ReasonKind = AnswerHandoff
)

// ReasonPrefix begins the kind of a handoff that stores a reason. People choose kinds such as "rejection" for handoffs
// of their own, which must not be hidden or superseded by a reason.
const ReasonPrefix = "lodestar."

// HandoffKind returns the kind of the handoff that stores a hold, a rejection, a reopening or a cancellation.
func (k ReasonKind) HandoffKind() string { return ReasonPrefix + string(k) }

// CommentHandoff is the kind of handoff that stores one comment of a rejection.
const CommentHandoff = ReasonPrefix + "line-comment"

// Reason says why a task was held, rejected, reopened or cancelled. It is kept for good.
type Reason struct {
	Kind ReasonKind `json:"kind"`
	Text string     `json:"text"`
	// By is the name of the person or the agent.
	By string    `json:"by,omitempty"`
	At time.Time `json:"at"`
	// Commit is the work that a reviewer rejected. It is pinned in the reviewer's clone.
	Commit   string    `json:"commit,omitempty"`
	Comments []Comment `json:"comments,omitempty"`
}

// Comment is what a reviewer says about one line of rejected work.
type Comment struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
	// Code is the line with its neighbours, each after its number, as they stood in the rejected commit.
	Code string `json:"code,omitempty"`
}

// IsReason reports whether a handoff stores a reason, or a comment that belongs to one.
func IsReason(h state.Handoff) bool {
	kind, marked := strings.CutPrefix(h.Kind, ReasonPrefix)
	kinds := []ReasonKind{Hold, Rejection, Reopening, Cancellation}
	return h.Place != nil || marked && h.Verdict == "" && slices.Contains(kinds, ReasonKind(kind))
}

// KeepReason stores a reason as the caller's, now. One without text is not stored.
func KeepReason(c *ops.Call, p *state.Plan, task string, reason Reason) error {
	if strings.TrimSpace(reason.Text) == "" {
		return nil
	}
	record := state.Handoff{From: c.Author(), Kind: reason.Kind.HandoffKind(), Commit: reason.Commit}
	if err := p.PutHandoff(task, &record, reason.Text); err != nil {
		return err
	}
	for _, comment := range reason.Comments {
		place := &state.Place{Rejection: record.ID, Path: comment.Path, Line: comment.Line, Code: comment.Code}
		stored := state.Handoff{From: record.From, Kind: CommentHandoff, Place: place}
		if err := p.PutHandoff(task, &stored, comment.Text); err != nil {
			return err
		}
	}
	return nil
}

// Reasons returns the reasons that are kept for a task, oldest first.
func Reasons(c *ops.Call, p *state.Plan, task string) ([]Reason, error) {
	records, err := p.Handoffs(task)
	if err != nil {
		return nil, err
	}
	return readReasons(c, p, task, slices.DeleteFunc(records, IsQuestionOrAnswer))
}

// History returns a task's reasons together with its questions and answers, oldest first.
func History(c *ops.Call, p *state.Plan, task string) ([]Reason, error) {
	records, err := p.Handoffs(task)
	if err != nil {
		return nil, err
	}
	return readReasons(c, p, task, records)
}

// readReasons reads the reasons, questions and answers among some of a task's handoffs, which are oldest first.
func readReasons(c *ops.Call, p *state.Plan, task string, records []state.Handoff) ([]Reason, error) {
	var reasons []Reason
	position := map[string]int{}
	for _, h := range records {
		if !IsReason(h) && !IsQuestionOrAnswer(h) {
			continue
		}
		text, err := p.HandoffBody(task, h)
		if err != nil {
			return nil, err
		}
		if h.Place == nil {
			position[h.ID] = len(reasons)
			kind := ReasonKind(strings.TrimPrefix(h.Kind, ReasonPrefix))
			reason := Reason{Kind: kind, Text: text, By: c.AgentName(h.From), At: h.Created, Commit: h.Commit}
			reasons = append(reasons, reason)
		} else if i, ok := position[h.Place.Rejection]; ok {
			comment := Comment{Path: h.Place.Path, Line: h.Place.Line, Text: text, Code: h.Place.Code}
			reasons[i].Comments = append(reasons[i].Comments, comment)
		}
	}
	return reasons, nil
}

// IsReview reports whether the reason is a rejection that names the commit it sent back.
func (r Reason) IsReview() bool { return r.Kind == Rejection && r.Commit != "" }

// Heading says what was done, by whom and to which commit: "Rejected by Ada at a1b2c3d".
func (r Reason) Heading() string {
	verbs := map[ReasonKind]string{
		Hold: "Held", Rejection: "Rejected", Reopening: "Reopened", Cancellation: "Cancelled",
		Question: "Asked", Answer: "Answered",
	}
	heading := verbs[r.Kind]
	if r.By != "" {
		heading += " by " + r.By
	}
	if r.Commit != "" {
		heading += " at " + phrase.Short(r.Commit)
	}
	return heading
}

// LastRejection returns the latest rejection that names the commit it sent back, or nil. Those of a supervisor, which
// sends back work that failed to land, name none, since nobody has reviewed that work.
func LastRejection(c *ops.Call, p *state.Plan, task string) (*Reason, error) {
	reasons, err := Reasons(c, p, task)
	return LastReviewIn(reasons), err
}

// LastReviewIn is LastRejection for reasons that have been read.
func LastReviewIn(reasons []Reason) *Reason {
	for _, reason := range slices.Backward(reasons) {
		if reason.IsReview() {
			return &reason
		}
	}
	return nil
}

// QuestionsIn returns the questions and answers in a task's history.
func QuestionsIn(history []Reason) (found []Reason) {
	for _, reason := range history {
		if reason.Kind == Question || reason.Kind == Answer {
			found = append(found, reason)
		}
	}
	return found
}
