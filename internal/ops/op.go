// Package ops holds Lodestar's operations. Each is one function with a typed request and a typed result. Front ends
// call them and hold no rules.
//
// The tags of a request's fields describe it to every front end:
//
//   - json gives the name, and without omitempty makes the field required.
//   - jsonschema gives the help.
//   - flag gives a flag's name where it differs.
//   - value says what a flag takes, where its name does not: DURATION. A shell completes AGENT, PLAN, RECIPIENT and TASK.
//   - cli is "arg" for an argument, "rest" for the words after "--", "text" for free text that also has a file form, or
//     "-" for a field that the command line lacks.
package ops

import (
	"context"
	"io"
	"reflect"
	"runtime/debug"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/lists"
	"lodestar/worktree"
)

// Env is what a front end knows about its caller.
type Env struct {
	// Dir is the directory to act in; empty means the current one.
	Dir string
	// Agent names the acting agent, and Lease the lease to use where a request names none.
	Agent, Lease string
	// Elsewhere says that Dir is not where the agent works, as with a server that many agents share.
	Elsewhere bool
	// Served says that the call came through a server, and so not from a person.
	Served bool
	// Supervised says that a supervisor finishes the work, so that instructions leave that out.
	Supervised bool
	// Stdin is read for the file name "-". If it is nil, that name is refused.
	Stdin io.Reader
	// Git is an open repository to use instead of the one at Dir.
	Git *gitstore.Store
	// Redact, if set, keeps out of a check's output the keys that the caller has removed from the environment.
	Redact func(string) string
	// Clock, if set, tells the time in place of the system. Waiting still takes real time.
	Clock func() time.Time
	// LongestWait, if set, cuts waits short.
	LongestWait time.Duration
	// Emit, if set, receives the results of an operation that goes on, each a pointer to that operation's result type.
	Emit func(result any)
	// Edit, if set, lets a person edit a file.
	Edit func(ctx context.Context, path string) error
	// Confirm, if set, shows a person a list and asks a question about it.
	Confirm func(question string, lines []string) bool
	// Upkeep, if set, is called when the repository is due for packing. It must not wait for that.
	Upkeep func(gitDir string)
}

// Effect says what an operation may do.
type Effect int

// The effects.
const (
	Reads Effect = iota
	Writes
	// Destroys marks an operation that can remove or overwrite something, or end someone's work.
	Destroys
)

// Info describes an operation.
type Info struct {
	// Name is the command's words joined by dots: "task.claim".
	Name    string
	Summary string
	// Explain is a few lines for an agent.
	Explain string
	Effect  Effect
}

// Op is an operation.
type Op[Req, Res any] struct {
	Info
	Func func(*Call, Req) (Res, error)
}

// Reply is the envelope around every result.
type Reply[Res any] struct {
	OK       bool     `json:"ok"`
	Data     *Res     `json:"data"`
	Error    *Error   `json:"error,omitempty"`
	Next     []Next   `json:"next"`
	Warnings []string `json:"warnings"`
}

// Refusal returns the reply for an error.
func Refusal[Res any](err error) Reply[Res] {
	refusal := Classify(err)
	return Reply[Res]{Error: refusal, Next: lists.OrEmpty(refusal.Hints), Warnings: []string{}}
}

// Do runs the operation.
func (o *Op[Req, Res]) Do(ctx context.Context, env Env, req Req) (reply Reply[Res]) {
	// A defect must not cost a caller its one document, or a server its other callers.
	defer func() {
		if cause := recover(); cause != nil {
			reply = Refusal[Res](Refuse(Internal, "%s met a defect in lodestar: %v", o.Name, cause).With(Details{Output: string(debug.Stack())}))
		}
	}()
	if err := checkText(reflect.ValueOf(req), ""); err != nil {
		return Refusal[Res](err)
	}
	c := NewCall(ctx, env, o.Name)
	c.Ctx = worktree.WithWarnings(ctx, func(warning string) { c.Warn("%s", warning) })
	defer c.Close()
	var res Res
	var err error
	// If the repository does not open, the operation reports that itself, once it has checked its request.
	if movesCode(o.Name) {
		if _, openErr := c.Open(); openErr == nil {
			err = c.CatchUp()
		}
	}
	if err == nil {
		res, err = o.Func(c, req)
	}
	if err != nil {
		reply = Refusal[Res](c.explain(err))
		c.finish()
		reply.Warnings = lists.OrEmpty(c.Warnings)
		return reply
	}
	c.finish()
	return Reply[Res]{OK: true, Data: &res, Next: lists.OrEmpty(c.Next), Warnings: lists.OrEmpty(c.Warnings)}
}

// movesCode reports whether an operation works on a plan's branch before it writes state. In shared mode it first
// fetches the other clones' work.
func movesCode(op string) bool {
	return op == "plan.start" || op == "plan.refresh" || op == "task.done" || op == "task.verify" || op == "merge"
}
