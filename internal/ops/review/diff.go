package review

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"path/filepath"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/plans"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// DefaultPatchBytes is the size at which a patch is cut, unless the request gives another.
const DefaultPatchBytes = 60_000

// The limits of a result, whatever the request.
const (
	mostPatchBytes = 64 << 20
	mostFiles      = 2000
)

// DiffRequest names a change.
type DiffRequest struct {
	Of          string   `json:"of" cli:"arg" jsonschema:"PLAN/TASK, a task's id alone, or a plan's id"`
	Paths       []string `json:"paths,omitempty" cli:"arg" jsonschema:"only these files or directories, from the repository's root"`
	Stat        bool     `json:"stat,omitempty" jsonschema:"list the files, without the patch"`
	SinceReview bool     `json:"since_review,omitempty" jsonschema:"only what changed since the task was last rejected"`
	MaxBytes    int      `json:"max_bytes,omitempty" jsonschema:"cut the patch in JSON at this size (default 60000)"`
}

// DiffResult is the whole change of a task or a plan.
type DiffResult struct {
	Plan   string `json:"plan"`
	TaskID string `json:"task_id,omitempty"`
	// Base and Head are the two sides: commits, or the ids of trees that are not kept, where no commit holds a side.
	// Both are empty if no work has begun.
	Base string `json:"base"`
	Head string `json:"head"`
	// Uncommitted says that Head has edits that are only in a worktree.
	Uncommitted bool `json:"uncommitted,omitempty"`
	// Paths are those of the request.
	Paths []string `json:"paths,omitempty"`
	// Files are in the order of the patch. MoreFiles counts those that a very long list leaves out.
	Files     []workspace.ChangedFile `json:"files"`
	MoreFiles int                     `json:"more_files,omitempty"`
	// Patch is a unified diff. Truncated says that it was cut, at the end of a line.
	Patch     string `json:"patch"`
	Truncated bool   `json:"truncated,omitempty"`

	// sinceReview is that of the request.
	sinceReview bool
}

// Diff shows the whole change of a task or a plan.
var Diff = ops.Op[DiffRequest, DiffResult]{Info: ops.Info{
	Name: "diff", Effect: ops.Reads, Summary: "Show the code that a task or a plan changed",
	Explain: `Works at any stage: with uncommitted edits, done, on the plan's branch or merged. Others' work is left out, and a parent includes its children.
If "truncated" is set, ask for fewer paths. Without --json, git prints it all, with its pager and colours.`,
}, Func: RunDiff}

// RunDiff is Diff for another operation to call.
func RunDiff(c *ops.Call, req DiffRequest) (res DiffResult, err error) {
	if req.MaxBytes < 0 || req.MaxBytes > mostPatchBytes {
		return res, ops.Refuse(ops.InvalidInput, "--max-bytes must be between 1 and %d", mostPatchBytes)
	}
	paths, err := cleanPaths(req.Paths)
	if err != nil {
		return res, err
	}
	ref, err := locateChange(c, req.Of)
	if err != nil {
		return res, err
	}
	scratch, remove, err := c.Workspace().Scratch()
	if err != nil {
		return res, err
	}
	defer remove()
	change, err := readChange(c, scratch, ref, req.SinceReview)
	if err != nil {
		return res, err
	}
	files, err := scratch.ChangedFiles(c.Ctx, change, paths)
	if err != nil {
		return res, err
	}
	res = DiffResult{
		Plan: ref.Plan, TaskID: ref.Task, Base: change.Base, Head: change.Head, Uncommitted: change.Uncommitted,
		Paths: paths, Files: files[:min(len(files), mostFiles)], MoreFiles: max(0, len(files)-mostFiles),
		sinceReview: req.SinceReview,
	}
	if req.Stat || len(files) == 0 {
		return res, nil
	}
	res.Patch, res.Truncated, err = scratch.Patch(c.Ctx, change, paths, cmp.Or(req.MaxBytes, DefaultPatchBytes))
	return res, err
}

// ShowDiff has git print a change that Diff has found, as the user has set git up. flags are those of git diff.
// It works the change out again, since Diff keeps none of the trees that it makes.
func ShowDiff(ctx context.Context, env ops.Env, res *DiffResult, flags []string, out, errOut io.Writer) error {
	c := ops.NewCall(ctx, env, Diff.Name)
	defer c.Close()
	if _, err := c.Open(); err != nil {
		return err
	}
	scratch, remove, err := c.Workspace().Scratch()
	if err != nil {
		return err
	}
	defer remove()
	change, err := readChange(c, scratch, ops.TaskRef{Plan: res.Plan, Task: res.TaskID}, res.sinceReview)
	if err != nil || change.Base == change.Head {
		return err
	}
	return scratch.ShowChange(ctx, change, res.Paths, flags, out, errOut)
}

// cleanPaths returns paths as git names them. It returns none if one of them is the whole repository.
func cleanPaths(given []string) ([]string, error) {
	var paths []string
	for _, name := range given {
		clean := path.Clean(filepath.ToSlash(name))
		if name == "" || !filepath.IsLocal(clean) {
			const message = "cannot limit the diff to %q: name a file or directory by its path from the repository's root"
			return nil, ops.Refuse(ops.InvalidInput, message, name)
		}
		if clean == "." {
			return nil, nil
		}
		paths = append(paths, clean)
	}
	return paths, nil
}

// locateChange finds a plan, for which Task is empty, or else a task.
func locateChange(c *ops.Call, given string) (ops.TaskRef, error) {
	if _, err := c.Open(); err != nil {
		return ops.TaskRef{}, err
	}
	if given == plan.BacklogID {
		return ops.TaskRef{}, ops.Refuse(ops.InvalidInput, "the backlog has no change of its own: name one of its tasks").
			Try(c.Command("task.list", "--plan", plan.BacklogID))
	}
	if strings.Contains(given, "/") {
		ref, err := c.Locate(given)
		if err == nil && ref.Task == "" {
			return ref, c.NoSuchTask(ref.Plan, "")
		}
		return ref, err
	}
	if plan.CheckID(given) == nil {
		tip, err := c.State.Tip(state.PlanPrefix + given)
		if err != nil || tip != "" {
			return ops.TaskRef{Plan: given}, err
		}
	}
	ref, err := c.Locate(given)
	if !ops.HasCode(err, ops.NotFound) {
		return ref, err
	}
	return ref, noSuchTaskOrPlan(c, given, ops.Classify(err).Details.Candidates)
}

// noSuchTaskOrPlan reports an unknown name, with the nearest among the plans and some tasks.
func noSuchTaskOrPlan(c *ops.Call, given string, tasks []string) error {
	plans, err := c.State.PlanRefs()
	if err != nil {
		return err
	}
	known := tasks
	for _, p := range plans {
		known = append(known, p.ID)
	}
	return ops.UnknownName("task or plan", given, known).Try(c.Command("task.list"), c.Command("plan.list"))
}

// readChange works out the change of a task or a plan. Its sides last as long as the scratch workspace.
func readChange(
	c *ops.Call, scratch *workspace.Workspace, ref ops.TaskRef, sinceReview bool,
) (change workspace.Change, err error) {
	err = c.State.ViewPlan(ref.Plan, func(p *state.Plan) (err error) {
		change, err = findChange(c, scratch, p, ref.Task, sinceReview)
		if missing, ok := errors.AsType[*workspace.MissingWorkError](err); ok {
			return refuseMissing(c, p, ref.Task, missing)
		}
		return err
	})
	return change, err
}

func findChange(
	c *ops.Call, scratch *workspace.Workspace, p *state.Plan, task string, sinceReview bool,
) (workspace.Change, error) {
	if task == "" && sinceReview {
		return workspace.Change{}, ops.Refuse(ops.InvalidInput, "--since-review is for a task, and %s is a plan", p.ID)
	}
	if task == "" {
		if err := plans.WarnOfSuccessor(c, &p.Plan); err != nil {
			return workspace.Change{}, err
		}
		return scratch.ChangeOfPlan(c.Ctx, p)
	}
	t, err := c.TaskIn(p, task)
	if err != nil {
		return workspace.Change{}, err
	}
	if !sinceReview {
		return scratch.ChangeOfTask(c.Ctx, p, t)
	}
	rejection, err := messages.LastRejection(c, p, t.ID)
	if err != nil {
		return workspace.Change{}, err
	}
	if rejection == nil {
		c.Warn("no review has rejected a commit of %s, so this is its whole change", t.ID)
		return scratch.ChangeOfTask(c.Ctx, p, t)
	}
	return scratch.ChangeSince(c.Ctx, p, t, rejection.Commit)
}

// refuseMissing says how to come by the code of a change. task is empty for a plan.
func refuseMissing(c *ops.Call, p *state.Plan, task string, missing *workspace.MissingWorkError) error {
	name := strings.TrimSuffix(p.ID+"/"+task, "/")
	refusal := ops.Refuse(ops.CodeMissing, "cannot show the change of %s: %v", name, missing)
	fetch := ops.GitCmd(c.Workspace().LastingDir(), "fetch")
	switch {
	case p.Life.State == plan.Merged && task != "":
		refusal.Message += "; after the merge, a task's commits are only in the clones that had the plan's branch"
		return refusal.Try(c.Command("diff", p.ID))
	case p.Life.State == plan.Merged:
		refusal.Message += "; fetch " + p.Life.Target + " once the merge has been pushed"
		return refusal.Try(fetch)
	case p.Life.State == plan.Abandoned:
		refusal.Message += "; the branches of an abandoned plan stay in the clones that had them"
		return refusal
	}
	refusal.Message += "; sync the code in the clone where the work was done, and then here"
	refusal = refusal.Try(c.Command("sync", "--code"))
	if p.IsBacklog() {
		return refusal.Try(fetch) // the work may be on any branch
	}
	return refusal
}
