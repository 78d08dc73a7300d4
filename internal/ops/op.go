// Package ops holds Lodestar's operations. Each is one function with a typed request and a typed result. Front ends
// call them and hold no rules.
//
// The tags of a request's fields describe it to every front end:
//
//   - json gives the name, and without omitempty makes the field required.
//   - jsonschema gives the help.
//   - flag gives a flag's name where it differs.
//   - value says what a flag takes, where its name does not: DURATION. A shell completes AGENT, PLAN, RECIPIENT and
//     TASK.
//   - cli is "arg" for an argument, "rest" for the words after "--", "text" for free text that also has a file form and
//     is screened for credentials, or "-" for a field that the command line lacks.
//   - bare is "true" for a flag whose value may also be given as an argument.
package ops

import (
	"context"
	"reflect"
	"runtime/debug"

	"lodestar/internal/lists"
	"lodestar/worktree"
)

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
	// MovesCode marks an operation that works on a plan's branch before it writes state. In shared mode it first
	// fetches the other clones' work.
	MovesCode bool
	// ReportsWorktrees marks an operation that only says where worktrees are, and works while one is out of reach.
	ReportsWorktrees bool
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
			defect := Refuse(Internal, "%s met a defect in lodestar: %v", o.Name, cause)
			reply = Refusal[Res](defect.With(Details{Output: string(debug.Stack())}))
		}
	}()
	if err := checkText(reflect.ValueOf(req), ""); err != nil {
		return Refusal[Res](err)
	}
	c := NewCall(ctx, env, o.Name)
	c.reportsWorktrees = o.ReportsWorktrees
	c.Ctx = worktree.WithWarnings(ctx, func(warning string) { c.Warn("%s", warning) })
	defer c.Close()
	if o.Effect != Reads {
		c.screenText(reflect.ValueOf(&req).Elem())
	}
	res, err := o.run(c, req)
	if err != nil {
		reply = Refusal[Res](c.explain(err))
		c.finish()
		reply.Next = lists.OrEmpty(c.hintsForReader(reply.Next))
		reply.Warnings = lists.OrEmpty(c.Warnings)
		return reply
	}
	c.finish()
	next := c.hintsForReader(c.Next)
	return Reply[Res]{OK: true, Data: &res, Next: lists.OrEmpty(next), Warnings: lists.OrEmpty(c.Warnings)}
}

// run calls the operation's function, after the fetch that it may need.
func (o *Op[Req, Res]) run(c *Call, req Req) (Res, error) {
	if !o.MovesCode {
		return o.Func(c, req)
	}
	// If the repository does not open, the operation reports that itself, once it has checked its request.
	if _, err := c.Open(); err != nil {
		return o.Func(c, req)
	}
	if err := c.CatchUp(); err != nil {
		var none Res
		return none, err
	}
	return o.Func(c, req)
}
