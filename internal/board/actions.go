package board

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"

	"lodestar/internal/ops"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/merges"
	"lodestar/internal/ops/review"
	"lodestar/internal/ops/tasks"
)

// actions runs the operations that a person can start from the page.
type actions struct {
	// ctx ends when the server is interrupted. An action runs under it, and so outlasts a tab that is closed.
	ctx context.Context
	env ops.Env
	// running is held for reading by each action, so that the server can wait for all of them.
	running sync.RWMutex
}

// asPerson returns env for whoever uses the page, who is no agent and is not at the server's terminal.
func asPerson(env ops.Env) ops.Env {
	env.Agent, env.Lease, env.Elsewhere = "", "", true
	env.Stdin, env.Confirm, env.Edit = nil, nil, nil
	return env
}

type approval struct {
	subject
	// Commit is the head of the diff that the person saw.
	Commit string `json:"commit"`
}

type rejection struct {
	subject
	Reason   string        `json:"reason"`
	Comments []lineComment `json:"comments"`
}

type lineComment struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

type answerToQuestion struct {
	subject
	Text string `json:"text"`
}

type hold struct {
	subject
	Reason string `json:"reason"`
}

type release struct {
	subject
	// Held is true if the person saw a hold. An agent that has claimed the task since then keeps it.
	Held bool `json:"held"`
}

func (a *actions) route(mux *http.ServeMux) {
	mux.Handle("POST /api/approve", act(a, a.approve))
	mux.Handle("POST /api/reject", act(a, a.reject))
	mux.Handle("POST /api/answer", act(a, a.answer))
	mux.Handle("POST /api/hold", act(a, a.hold))
	mux.Handle("POST /api/release", act(a, a.release))
	mux.Handle("POST /api/merge", act(a, a.merge))
}

func (a *actions) approve(r approval) ops.Reply[review.ApproveResult] {
	return review.ApproveDiff.Do(a.ctx, a.env, review.ApproveDiffRequest{TaskRequest: r.asTask(), Head: r.Commit})
}

func (a *actions) reject(r rejection) ops.Reply[tasks.TaskDoneResult] {
	req := tasks.TaskRejectRequest{TaskRequest: r.asTask(), Reason: r.Reason}
	for _, c := range r.Comments {
		req.Comments = append(req.Comments, fmt.Sprintf("%s:%d:%s", c.Path, c.Line, c.Text))
	}
	return tasks.TaskReject.Do(a.ctx, a.env, req)
}

func (a *actions) answer(r answerToQuestion) ops.Reply[tasks.QuestionResult] {
	return tasks.TaskAnswer.Do(a.ctx, a.env, tasks.TaskAnswerRequest{TaskRequest: r.asTask(), Text: r.Text})
}

func (a *actions) hold(r hold) ops.Reply[ops.TaskSummary] {
	return tasks.TaskUpdate.Do(a.ctx, a.env, tasks.TaskUpdateRequest{TaskRequest: r.asTask(), Hold: &r.Reason})
}

// release frees a task from its hold, or else from its holder.
func (a *actions) release(r release) ops.Reply[tasks.TaskStatus] {
	shown := tasks.TaskShow.Do(a.ctx, a.env, r.asTask())
	if !shown.OK {
		return ops.Refusal[tasks.TaskStatus](shown.Error)
	}
	if r.Held && !shown.Data.Held {
		return ops.Refusal[tasks.TaskStatus](ops.Refuse(ops.WrongStatus, "%s is no longer held", r.Task))
	}
	if !shown.Data.Held {
		req := tasks.TaskReleaseRequest{HolderRequest: ops.HolderRequest{TaskRequest: r.asTask()}, Force: true}
		return tasks.TaskRelease.Do(a.ctx, a.env, req)
	}
	reopened := tasks.TaskReopen.Do(a.ctx, a.env, tasks.TaskReasonRequest{TaskRequest: r.asTask()})
	reply := ops.Reply[tasks.TaskStatus]{
		OK: reopened.OK, Error: reopened.Error, Next: reopened.Next, Warnings: reopened.Warnings,
	}
	if reopened.OK {
		reply.Data = &reopened.Data.TaskStatus
	}
	return reply
}

func (a *actions) merge(s subject) ops.Reply[merges.MergeResult] {
	return landings.Merge.Do(a.ctx, a.env, merges.MergeRequest{PlanRequest: ops.PlanRequest{Plan: s.name()}})
}

// act serves an action. It takes a JSON body, and answers with the envelope that the command prints.
func act[Body, Res any](a *actions, do func(Body) ops.Reply[Res]) http.HandlerFunc {
	const longestBody = 1 << 20
	return func(w http.ResponseWriter, r *http.Request) {
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, longestBody))
		decoder.DisallowUnknownFields()
		var body Body
		if err := decoder.Decode(&body); err != nil {
			refusal := ops.Refuse(ops.InvalidInput, "cannot read the request: %v", err)
			sendJSON(w, http.StatusBadRequest, ops.Refusal[Res](refusal))
			return
		}
		a.running.RLock()
		reply := do(body)
		a.running.RUnlock()
		status := http.StatusOK
		if !reply.OK {
			status = http.StatusConflict
		}
		sendJSON(w, status, reply)
	}
}

// wait returns once the actions that have begun have ended.
func (a *actions) wait() {
	a.running.Lock()
	defer a.running.Unlock()
}
