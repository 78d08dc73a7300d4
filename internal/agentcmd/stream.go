package agentcmd

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"lodestar/internal/term"
)

// widestDoing is how many columns a Doing may take.
const widestDoing = 120

// decode reads one event and reports whether the line is JSON. A field of an unexpected type is left empty: a host uses
// one name for different things in different events, and that must not lose the rest.
func decode(line []byte, event any) bool {
	err := json.Unmarshal(line, event)
	var mistyped *json.UnmarshalTypeError
	return err == nil || errors.As(err, &mistyped)
}

func verbatim(line []byte) Report { return Report{Text: string(line)} }

// add appends what another part of the same event says.
func (r *Report) add(more Report) {
	if r.Text != "" && more.Text != "" {
		r.Text += "\n"
	}
	r.Text += more.Text
	r.Doing = cmp.Or(more.Doing, r.Doing)
	r.Session = cmp.Or(more.Session, r.Session)
	r.Refused = append(r.Refused, more.Refused...)
}

// said reports the model's words, or a step that it takes.
func said(text string) Report {
	text = strings.TrimSpace(text)
	first, _, _ := strings.Cut(text, "\n")
	return Report{Text: text, Doing: term.Truncate(term.Line(first), widestDoing)}
}

// noted reports a problem, which is not what the worker is doing.
func noted(kind, text string) Report { return Report{Text: kind + ": " + strings.TrimSpace(text)} }

// toolInput holds the arguments that say what a tool acts on, under each host's names for them.
type toolInput struct {
	Command, Pattern, Path, URL, Query, Description, Task string

	FilePath      string `json:"file_path"`
	CamelFilePath string `json:"filePath"`
	DirPath       string `json:"dir_path"`
}

// called reports a tool call in the same words for every host. Paths inside dir are shown from there.
func called(tool string, input toolInput, dir string) Report {
	switch strings.ToLower(tool) {
	case "bash", "shell", "run_shell_command":
		tool = "Run"
	case "edit", "replace", "apply_patch":
		tool = "Edit"
	case "write", "write_file", "create":
		tool = "Write"
	case "read", "read_file", "view":
		tool = "Read"
	case "grep", "grep_search", "rg", "glob":
		tool = "Search"
	}
	path := cmp.Or(input.FilePath, input.CamelFilePath, input.Path, input.DirPath)
	if dir != "" {
		path = strings.TrimPrefix(path, dir+"/")
	}
	subject := cmp.Or(input.Command, input.Pattern, path, input.URL, input.Query, input.Task, input.Description)
	return said(tool + " " + subject)
}

// raise lifts a running total to a later one, and returns the growth. A total that shrank counts for nothing.
func (u *Usage) raise(total Usage) Usage {
	growth := Usage{
		InputTokens:  max(0, total.InputTokens-u.InputTokens),
		OutputTokens: max(0, total.OutputTokens-u.OutputTokens),
		CostUSD:      max(0, total.CostUSD-u.CostUSD),
	}
	u.add(growth)
	return growth
}

func (u *Usage) add(more Usage) {
	u.InputTokens += more.InputTokens
	u.OutputTokens += more.OutputTokens
	u.CostUSD += more.CostUSD
}

// outcome is what a reader has learnt about the end so far. It gives every host's reader its End.
type outcome struct {
	answer, failure string
	// limited and resetAt hold what the host said in fields of their own. They count only if the run fails.
	limited bool
	resetAt time.Time
	// status is the HTTP status of the failure, where the host gives it in a field.
	status int
}

func (o *outcome) fail(why string) Report {
	o.failure = cmp.Or(strings.TrimSpace(why), "the host reported a failure without a reason")
	return noted("error", o.failure)
}

// End implements Reader. Only the host's own error decides the kind of a failure, and never the model's words or a
// tool's output: a task may well be about usage limits.
func (o *outcome) End(exit int, stderr string) Ending {
	ending := Ending{Answer: o.answer, Failure: o.failure}
	if o.failure == "" && exit <= 0 {
		return ending
	}
	why := cmp.Or(o.failure, lastLine(stderr))
	status := cmp.Or(o.status, statusIn(why))
	resetAt := o.resetAt
	if resetAt.IsZero() {
		resetAt = resetTime(why, time.Now())
	}
	switch {
	case status == http.StatusPaymentRequired || saysNoCredit(why) && resetAt.IsZero():
		ending.Unusable = true
	case o.limited || status == http.StatusTooManyRequests || saysLimited(why):
		ending.Limited = true
		ending.ResetAt = resetAt
	case status >= http.StatusInternalServerError:
		ending.Outage = true
	case status == http.StatusUnauthorized || status == http.StatusForbidden || saysNoAccess(why):
		ending.Unusable = true
	case saysOutage(why):
		ending.Outage = true
	}
	if ending.Unusable || ending.Outage {
		ending.Failure = why
	}
	return ending
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
