package ops

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/state"
	"lodestar/internal/workspace/admission"
	"lodestar/plan"
	"lodestar/worktree"
)

// AllowRequest overrules refusals of a tree.
type AllowRequest struct {
	Allow []string `json:"allow,omitempty" value:"PATH" jsonschema:"let a refused or left-out path through, on the record"`
}

// allowedPaths returns the allowed paths as git names them. A worker may not overrule the refusal of its own work.
func (c *call) allowedPaths(r AllowRequest) (worktree.Paths, error) {
	if len(r.Allow) == 0 {
		return nil, nil
	}
	if err := c.identify(); err != nil {
		return nil, err
	}
	if c.actsUnderRun() {
		return nil, refuse(NotAdmitted, "--allow is a person's decision, and %s works under a supervisor: mend the paths, or say why they are meant to be so", c.actor.Name)
	}
	var paths worktree.Paths
	for _, given := range r.Allow {
		name := path.Clean(filepath.ToSlash(given))
		if name == "." || !filepath.IsLocal(name) {
			return nil, refuse(InvalidInput, "--allow %q: name a file or folder by its path from the top of the repository", given)
		}
		paths = append(paths, name)
	}
	return unique(paths), nil
}

func allowFlags(paths []string) []string {
	var flags []string
	for _, name := range paths {
		flags = append(flags, "--allow="+name)
	}
	return flags
}

// allowedTrailers records allowed paths at the end of a commit message.
func allowedTrailers(paths []string) string {
	var text strings.Builder
	for _, name := range unique(paths) {
		text.WriteString("Lodestar-Allowed: " + strconv.Quote(name) + "\n")
	}
	return text.String()
}

// admit refuses a tree that may not move a branch. action begins the refusal's message.
func (c *call) admit(action string, candidate admission.Candidate) error {
	candidate.GitDir = c.state.Git.CommonDir()
	overruled, err := admission.Check(c.ctx, candidate)
	if len(overruled) > 0 {
		c.warn("let through by --allow: %s", Few(overruled))
	}
	refused, ok := errors.AsType[*admission.Refusal](err)
	if !ok {
		return err
	}
	refusal := refuse(NotAdmitted, "%s: %v", action, refused)
	refusal.Details = Details{Files: refused.Paths(), Path: candidate.Checkout}
	switch refused.Problems[0].Kind {
	case admission.LostWork:
		refusal.Code = CodeMissing
	case admission.Markers, admission.Untouched, admission.UntouchedInRebase:
		refusal.Code = MergeConflict
	}
	for _, p := range refused.Problems {
		refusal.Details.Tasks = unique(append(refusal.Details.Tasks, p.Task))
	}
	switch {
	case len(refusal.Details.Files) == 0:
	case c.actsUnderRun():
		refusal.Message += "; if it is meant to be so, a person can let it through with --allow PATH"
	default:
		refusal.Message += "; --allow PATH lets through what is meant to be so"
	}
	if candidate.Checkout == "" {
		return refusal
	}
	return refusal.try(remedies(candidate.Checkout, refused.Problems)...)
}

// remedies returns the commands that mend the problems which need no judgement, in the worktree at dir.
func remedies(dir string, problems []admission.Problem) []Next {
	type cause struct {
		kind   admission.Kind
		commit string
		since  string
	}
	var causes []cause
	paths := map[cause][]string{}
	for _, p := range problems {
		key := cause{p.Kind, p.Commit, p.Since}
		if p.Path == "" {
			continue
		}
		if paths[key] == nil {
			causes = append(causes, key)
		}
		paths[key] = append(paths[key], p.Path)
	}
	var hints []Next
	for _, key := range causes {
		onPaths := func(args ...string) Next {
			hint := gitCmd(dir, slices.Concat([]string{"--literal-pathspecs"}, args, []string{"--"}, paths[key])...)
			hint.Intent = "git." + args[0]
			return hint
		}
		andCommit := func(hint Next, message string) Next {
			hint.Cmd += " && " + gitCmd(dir, "commit", "--quiet", "-m", message).Cmd
			return hint
		}
		switch key.kind {
		case admission.LostWork:
			hints = append(hints, gitCmd(dir, "merge", "--no-edit", key.commit))
		case admission.Provided, admission.NoSubmodule:
			hints = append(hints, andCommit(onPaths("rm", "-r", "-f", "--quiet", "--cached"), "Take out what is no part of the work"))
		case admission.SetUpEdit:
			hints = append(hints, andCommit(onPaths("restore", "--staged", "--source="+key.commit), "Take out what set-up changed"))
		case admission.Undone:
			hints = append(hints, andCommit(onPaths("restore", "--staged", "--worktree", "--source="+key.commit), "Restore others' changes"))
		case admission.PartlyUndone:
			redo := onPaths("diff-tree", "--patch", "--binary", key.since, key.commit)
			redo.Cmd += " | " + gitCmd(dir, "apply", "--3way").Cmd
			hints = append(hints, andCommit(redo, "Restore others' changes"))
		case admission.TakenOff:
			undo := onPaths("diff-tree", "--patch", "--binary", "-R", "--root", "--no-commit-id", key.commit)
			undo.Cmd += " | " + gitCmd(dir, "apply", "--3way").Cmd
			hints = append(hints, andCommit(undo, "Take out what the target no longer has"))
		}
	}
	return hints
}

// recordedWork returns the changes that a plan's branch has to hold.
func recordedWork(tasks []plan.Task) []admission.Work {
	var all []admission.Work
	for i := range tasks {
		progress := &tasks[i].Progress
		w := admission.Work{Task: tasks[i].ID, Commit: codeOnPlanBranch(&tasks[i])}
		if w.Commit == "" || progress.Unchanged || progress.Status == plan.Cancelled {
			continue
		}
		if progress.Move != nil {
			w.Base = progress.Move.Old
		} else if progress.Start != nil {
			w.Base = progress.Start.Tip
		}
		all = append(all, w)
	}
	return all
}

// upstreamOf returns the tips of the branches that work on a plan may have merged: its target, and any others given.
func (c *call) upstreamOf(p *plan.Plan, branches ...string) ([]string, error) {
	var tips []string
	for _, branch := range append(branches, p.Life.Target) {
		tip, err := c.tip(branch)
		if err != nil {
			return nil, err
		}
		tips = append(tips, tip)
	}
	return unique(tips), nil
}

// sharedAncestor returns the last commit that a recorded commit shares with tip, or "" if this clone cannot tell.
func (c *call) sharedAncestor(recorded, tip string) (string, error) {
	if recorded == "" || tip == "" {
		return "", nil
	}
	has, err := c.state.Git.Has(gitstore.Hash(recorded))
	if err != nil || !has {
		return "", err
	}
	return c.git().MergeBase(c.ctx, recorded, tip)
}

// admitWork judges what a task's holder has made of its branch: the tip, or a tree that is staged on top of it.
func (c *call) admitWork(w *work, start *plan.Start, dir, tip, tree string) error {
	candidate := admission.Candidate{Tree: tree, Source: tip, Checkout: dir, Allow: w.allowed()}
	measuredFrom, others := start.Tip, []string(nil)
	if w.task.Progress.Branch != "" {
		others = []string{w.plan.Branch()}
		planTip, err := c.tip(w.plan.Branch())
		if err != nil {
			return err
		}
		measuredFrom = planTip
		pinned, err := c.state.Tip(workPin(w.plan.ID, w.task.ID))
		if err != nil {
			return err
		}
		candidate.Replaced = string(pinned)
	}
	var err error
	candidate.Old, err = c.sharedAncestor(measuredFrom, tip)
	if err != nil {
		return err
	}
	rewritten := w.task.Progress.Branch == "" && !w.plan.IsBacklog() && candidate.Old != start.Tip
	if rewritten {
		err = c.state.ViewPlan(w.plan.ID, func(p *state.Plan) error {
			tasks, err := p.Tasks()
			candidate.Required = recordedWork(tasks)
			return err
		})
		if err != nil {
			return err
		}
		// Work that the holder has only unstaged again, as git reset does, is in the tree that is about to be committed.
		if tree != tip {
			candidate.Source, err = c.git().TrialCommit(c.ctx, tree, tip)
		}
		if err != nil {
			return err
		}
	}
	if candidate.Old == "" {
		candidate.Old = tip
	}
	if candidate.Old == tree && !rewritten {
		return nil
	}
	candidate.Upstream, err = c.upstreamOf(&w.plan, others...)
	if err != nil {
		return err
	}
	return c.admit("cannot finish "+w.task.ID, candidate)
}

// admitLanding judges the commit that would put a task's branch on its plan's.
func (c *call) admitLanding(w *work, old, source, commit string) error {
	candidate := admission.Candidate{Old: old, Tree: commit, Source: source, Allow: w.allowed()}
	var err error
	candidate.Checkout, err = c.checkoutOf(w.task.Progress.Branch)
	if err != nil {
		return err
	}
	candidate.Upstream, err = c.upstreamOf(&w.plan)
	if err != nil {
		return err
	}
	if start := w.task.Progress.Start; start != nil {
		candidate.Began, err = c.sharedAncestor(start.Tip, old)
	}
	if err != nil {
		return err
	}
	return c.admit("cannot land "+w.task.ID, candidate)
}

// admitMerge judges the tree that would follow old on a plan's target.
func (c *call) admitMerge(p *plan.Plan, tasks []plan.Task, allow worktree.Paths, old, source, tree string) error {
	candidate := admission.Candidate{Old: old, Tree: tree, Source: source, Allow: allowedIn(tasks, allow)}
	var err error
	candidate.Checkout, err = c.checkoutOf(p.Branch())
	if err != nil {
		return err
	}
	candidate.Began, err = c.sharedAncestor(p.Life.FirstBase(), old)
	if err != nil {
		return err
	}
	for i := range tasks {
		if start := tasks[i].Progress.Start; start != nil {
			candidate.Starts = unique(append(candidate.Starts, start.Tip))
		}
	}
	candidate.Target, err = c.targetHistory(p, tasks, old)
	if err != nil {
		return err
	}
	return c.admit("cannot merge "+p.ID, candidate)
}

// allowedIn returns the paths that were allowed for a plan's tasks, with further ones.
func allowedIn(tasks []plan.Task, further worktree.Paths) worktree.Paths {
	all := slices.Clone(further)
	for i := range tasks {
		all = append(all, tasks[i].Progress.Allowed...)
	}
	return unique(all)
}

// targetHistory gathers the commits that are known to have been on a plan's target, whose tip is now.
func (c *call) targetHistory(p *plan.Plan, tasks []plan.Task, now string) (*admission.History, error) {
	history := &admission.History{Origin: p.Life.FirstBase(), Included: []string{p.Life.Base}, OwnTrailer: "Lodestar-Plan: " + p.ID}
	has, err := c.state.Git.Has(gitstore.Hash(history.Origin))
	if err != nil {
		return nil, err
	}
	if !has {
		history.Origin = now
	}
	for i := range tasks {
		progress := &tasks[i].Progress
		history.Included = append(history.Included, progress.FromTarget)
		if progress.Start != nil {
			history.Tips = append(history.Tips, progress.Start.Target)
		}
	}
	history.Included, history.Tips = unique(history.Included), unique(history.Tips)
	target, err := c.tip(p.Life.Target)
	if err != nil || target == "" {
		return history, err
	}
	// A reflog proves nothing about what a branch holds, but it does know of tips that no task happened to see.
	log, err := c.git().Line(c.ctx, "log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd",
		branchRefs+p.Life.Target, "--")
	if err != nil {
		return nil, fmt.Errorf("read the reflog of %s: %w", p.Life.Target, err)
	}
	for line := range strings.Lines(log) {
		commit, selector, _ := strings.Cut(strings.TrimSpace(line), " ")
		stamp := strings.TrimSuffix(selector[strings.LastIndexByte(selector, '{')+1:], "}")
		moved, err := strconv.ParseInt(stamp, 10, 64)
		if err != nil || moved < p.Created.Unix() {
			break
		}
		history.Tips = append(history.Tips, commit)
	}
	history.Tips = unique(history.Tips)
	return history, nil
}
