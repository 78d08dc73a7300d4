package review

import (
	"cmp"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// DefaultPatchBytes is the size at which a patch is cut, unless the request gives another.
const DefaultPatchBytes = 60_000

// DiffRequest names a change.
type DiffRequest struct {
	Of          string   `json:"of" cli:"arg" jsonschema:"PLAN/TASK, a task's id alone, or a plan's id"`
	Paths       []string `json:"paths,omitempty" cli:"arg" jsonschema:"only these files or directories"`
	Stat        bool     `json:"stat,omitempty" jsonschema:"list the files, without the patch"`
	SinceReview bool     `json:"since_review,omitempty" jsonschema:"only what changed since the task was last rejected"`
	MaxBytes    int      `json:"max_bytes,omitempty" jsonschema:"cut the patch in JSON at this size (default 60000)"`
}

// DiffResult is the whole change of a task or a plan.
type DiffResult struct {
	Plan   string `json:"plan"`
	TaskID string `json:"task_id,omitempty"`
	// Base and Head are what "git diff" compares: commits, or trees where no commit holds a side. Both are empty if no
	// work has begun.
	Base string `json:"base"`
	Head string `json:"head"`
	// Uncommitted says that Head has edits that are only in a worktree.
	Uncommitted bool `json:"uncommitted,omitempty"`
	// Paths are those of the request, from the top of the repository.
	Paths []string                `json:"paths,omitempty"`
	Files []workspace.ChangedFile `json:"files"`
	// Patch is a unified diff. Truncated says that it was cut, at the end of a line; Files is whole all the same.
	Patch     string `json:"patch"`
	Truncated bool   `json:"truncated,omitempty"`
}

// Diff shows the whole change of a task or a plan.
var Diff = ops.Op[DiffRequest, DiffResult]{Info: ops.Info{
	Name: "diff", Effect: ops.Reads, Summary: "Show the whole change of a task or a plan",
	Explain: `Works at any stage: with uncommitted edits, done, landed or merged. Others' work is left out.`,
}, Func: RunDiff}

// RunDiff is Diff for another operation to call.
func RunDiff(c *ops.Call, req DiffRequest) (res DiffResult, err error) {
	if _, err := c.Open(); err != nil {
		return res, err
	}
	var change workspace.Change
	ref, err := c.Locate(req.Of)
	if err != nil && !strings.Contains(req.Of, "/") {
		ref = ops.TaskRef{Plan: req.Of}
		err = c.State.ViewPlan(req.Of, func(p *state.Plan) (err error) {
			change, err = c.Workspace().ChangeOfPlan(c.Ctx, &p.Plan)
			return err
		})
	} else if err == nil {
		err = c.ViewTask(ref, func(p *state.Plan, t *plan.Task) (err error) {
			change, err = c.Workspace().ChangeOfTask(c.Ctx, &p.Plan, t)
			return err
		})
	}
	if err != nil {
		return res, err
	}
	res = DiffResult{Plan: ref.Plan, TaskID: ref.Task, Base: change.Base, Head: change.Head, Paths: req.Paths}
	res.Files, err = c.Workspace().ChangedFiles(c.Ctx, change, req.Paths)
	if err != nil || req.Stat {
		return res, err
	}
	res.Patch, res.Truncated, err = c.Workspace().Patch(c.Ctx, change, req.Paths, cmp.Or(req.MaxBytes, DefaultPatchBytes))
	return res, err
}
