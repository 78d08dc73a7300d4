package checks

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/phrase"
	"lodestar/internal/randid"
	"lodestar/internal/state"
	"lodestar/plan"
)

// Target is code put before the judge: a worktree as it is now, or a commit. It implements judge.Work.
type Target struct {
	*ops.Call
	// ref has no task when a plan is judged.
	ref   ops.TaskRef
	goal  string
	locks []string

	// dir is the worktree that is judged in place. Without one, commit is judged in a scratch checkout.
	dir, commit string
	TreeID      string
	// The work is what changed from base to end. own is the tree that a sign-off or an override has to name: that of
	// the work alone, which does not change when it is merged with something else.
	base, end, own string
	// Fresh runs checks again that have passed before.
	Fresh bool

	scratch       string
	removeScratch func() error
}

func newTarget(c *ops.Call, p *plan.Plan, t *plan.Task) *Target {
	if t == nil {
		return &Target{Call: c, ref: ops.TaskRef{Plan: p.ID}, goal: p.Title}
	}
	goal := strings.Join(append([]string{t.Title, t.Description}, t.Acceptance...), "\n")
	return &Target{Call: c, ref: ops.TaskRef{Plan: p.ID, Task: t.ID}, goal: goal, locks: t.Locks}
}

// InPlace returns the work on a task, or on a plan for nil, as it stands in its worktree. Where there is none, it is
// the tip of its branch.
func InPlace(c *ops.Call, p *plan.Plan, t *plan.Task) (e *Target, err error) {
	e = newTarget(c, p, t)
	branch, start := p.Branch(), &plan.Start{Tip: p.Life.Base}
	if t != nil {
		start = cmp.Or(t.Progress.Start, start)
		if t.Progress.Unlanded() {
			branch = t.Progress.Branch
		}
	}
	if p.IsBacklog() || p.Require(plan.Draft, plan.Validated) == nil {
		branch = cmp.Or(c.Workspace().CurrentBranch(), start.Branch)
		if !c.Env.Elsewhere {
			e.dir = c.State.Git.WorkTree()
		}
	}
	if e.dir == "" && branch != "" {
		e.dir, err = c.Workspace().CheckoutOf(c.Ctx, branch)
	}
	if e.dir == "" && branch == "" {
		e.dir = c.Workspace().MainDir()
	}
	if err == nil {
		e.commit, err = c.Workspace().Tip(branch)
	}
	if err != nil {
		return nil, err
	}
	e.base = cmp.Or(start.Tip, e.commit)
	if t != nil && t.Progress.Unlanded() {
		planTip, err := c.Workspace().Tip(p.Branch())
		if err != nil {
			return nil, err
		}
		e.base, err = c.Workspace().SharedAncestor(c.Ctx, planTip, e.commit) // without one, all is new
		if err != nil {
			return nil, err
		}
	} else if t == nil && branch == p.Branch() && p.Life.Base != "" {
		e.base = c.Workspace().ForkPoint(c.Ctx, p)
	}
	switch {
	case e.dir != "":
		e.TreeID, err = c.Workspace().Snapshot(c.Ctx, e.dir)
	case e.commit != "":
		e.TreeID, err = c.Workspace().TreeOf(c.Ctx, e.commit)
	default:
		err = ops.Refuse(ops.CodeMissing, "there is no code to judge: this clone has neither a worktree nor the branch %s", branch)
	}
	e.end, e.own = e.TreeID, e.TreeID
	return e, err
}

// atCommit returns a commit that holds the work from base to source, which may have been merged into it.
func atCommit(c *ops.Call, p *plan.Plan, t *plan.Task, commit, base, source string) (e *Target, err error) {
	e = newTarget(c, p, t)
	e.commit, e.base = commit, base
	e.TreeID, err = c.Workspace().TreeOf(c.Ctx, commit)
	if err != nil {
		return nil, err
	}
	e.end = e.TreeID
	e.own, err = c.Workspace().TreeOf(c.Ctx, source)
	return e, err
}

func (e *Target) close() {
	if e.removeScratch == nil {
		return
	}
	if err := e.removeScratch(); err != nil {
		e.Warn("could not remove the scratch checkout %s: %v", e.scratch, err)
	}
	e.scratch, e.removeScratch = "", nil
}

func (e *Target) Subject() string { return phrase.ShellLine(messages.SubjectArgs(e.ref)...) }

func (e *Target) Tree() string { return e.TreeID }

func (e *Target) Locks() []string { return e.locks }

func (e *Target) Goal() string { return e.goal }

// Env tells a check what it judges, and keeps the caller's lease from it.
func (e *Target) Env() []string {
	return []string{"LODESTAR_PLAN=" + e.ref.Plan, "LODESTAR_TASK=" + e.ref.Task, "LODESTAR_BASE=" + e.base, "LODESTAR_LEASE=", "LODESTAR_AGENT="}
}

func (e *Target) Dir() (_ string, err error) {
	if e.dir != "" || e.scratch != "" {
		return cmp.Or(e.dir, e.scratch), nil
	}
	dir := filepath.Join(e.Workspace().WorktreeRoot(), ".judge-"+randid.New(6))
	e.removeScratch, err = e.Workspace().Worktrees().Scratch(e.Ctx, e.commit, dir, e.Workspace().IncludeFrom())
	if err != nil {
		return "", err
	}
	e.scratch = dir
	return dir, e.SetUp(dir, true)
}

// between runs diff-tree over the work. Without a base, everything is new.
func (e *Target) between(args ...string) ([]string, error) {
	base := e.base
	if base == "" {
		var err error
		base, err = e.Workspace().Git().Line(e.Ctx, "mktree")
		if err != nil {
			return nil, err
		}
	}
	return e.Workspace().Git().Fields(e.Ctx, slices.Concat([]string{"diff-tree", "-r", "--no-renames", "--no-ext-diff"}, args, []string{base, e.end})...)
}

func (e *Target) Changed() ([]string, error) { return e.between("-z", "--name-only") }

func (e *Target) Diff() (string, error) {
	patch, err := e.between("--patch", "--no-color")
	return strings.Join(patch, ""), err
}

func (e *Target) Read(paths ...string) (map[string][]byte, error) {
	listing, err := e.Workspace().Git().Fields(e.Ctx, "ls-tree", "-r", "-z", e.TreeID)
	if err != nil {
		return nil, err
	}
	blobs := make(map[string]string, len(listing))
	for _, entry := range listing {
		if about, name, _ := strings.Cut(entry, "\t"); strings.Contains(about, " blob ") {
			blobs[name] = about[strings.LastIndexByte(about, ' ')+1:]
		}
	}
	paths = slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return blobs[path.Clean(name)] == "" })
	ids := make([]string, len(paths))
	for i, name := range paths {
		ids[i] = blobs[path.Clean(name)]
	}
	contents, err := e.Workspace().Git().Blobs(e.Ctx, ids)
	if err != nil {
		return nil, err
	}
	files := make(map[string][]byte, len(paths))
	for i, name := range paths {
		files[name] = contents[ids[i]]
		if !isStandIn(files[name]) {
			continue
		}
		dir, err := e.Dir()
		if err != nil {
			return nil, err
		}
		files[name], err = gitcmd.In(dir).Output(e.Ctx, "cat-file", "--filters", "--path="+path.Clean(name), ids[i])
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
		if isStandIn(files[name]) {
			return nil, ops.Refuse(ops.CodeMissing, "cannot judge %s: this clone lacks its content in Git LFS, or its git-crypt key", name)
		}
	}
	return files, nil
}

// isStandIn reports whether a blob is what Git LFS or git-crypt stores in place of a file's content.
func isStandIn(blob []byte) bool {
	return bytes.HasPrefix(blob, []byte("version https://git-lfs.github.com/spec/")) || bytes.HasPrefix(blob, []byte("\x00GITCRYPT\x00"))
}

func (e *Target) Handoff(kind string) (body string, found bool, err error) {
	err = e.State.ViewPlan(e.ref.Plan, func(p *state.Plan) error {
		all, err := p.Handoffs(e.ref.Task)
		for _, h := range slices.Backward(all) {
			found = strings.EqualFold(h.Kind, kind)
			if found {
				body, err = p.HandoffBody(e.ref.Task, h)
				break
			}
		}
		return err
	})
	return body, found, err
}

// Granted and Passed fail safe: what cannot be read was not granted, and has not passed.

func (e *Target) Granted(check string) (reason string, ok bool) {
	_ = e.State.ViewPlan(e.ref.Plan, func(p *state.Plan) error {
		grants, err := p.Grants(e.ref.Task)
		for _, g := range grants {
			if g.Check == check && g.Tree == e.own {
				reason, ok = strings.TrimSuffix(g.By+": "+g.Reason, ": "), true
			}
		}
		return err
	})
	return reason, ok
}

func (e *Target) Passed(key string) (passed bool) {
	_ = e.State.ViewPlan(e.ref.Plan, func(p *state.Plan) error { passed = p.Passed(key); return nil })
	return passed && !e.Fresh
}
