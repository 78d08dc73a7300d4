package ops

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/internal/randid"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/worktree"
)

// exhibit is code put before the judge: a worktree as it is now, or a commit. It implements judge.Work.
type exhibit struct {
	*call
	// ref has no task when a plan is judged.
	ref   taskRef
	goal  string
	locks []string

	// dir is the worktree that is judged in place. Without one, commit is judged in a scratch checkout.
	dir, commit string
	tree        string
	// The work is what changed from base to end. own is the tree that a sign-off or an override has to name: that of
	// the work alone, which does not change when it is merged with something else.
	base, end, own string
	// fresh runs checks again that have passed before.
	fresh bool

	scratch       string
	removeScratch func() error
}

func (c *call) newExhibit(p *plan.Plan, t *plan.Task) *exhibit {
	if t == nil {
		return &exhibit{call: c, ref: taskRef{plan: p.ID}, goal: p.Title}
	}
	goal := strings.Join(append([]string{t.Title, t.Description}, t.Acceptance...), "\n")
	return &exhibit{call: c, ref: taskRef{p.ID, t.ID}, goal: goal, locks: t.Locks}
}

// inPlace returns the work on a task, or on a plan for nil, as it stands in its worktree. Where there is none, it is
// the tip of its branch.
func (c *call) inPlace(p *plan.Plan, t *plan.Task) (e *exhibit, err error) {
	e = c.newExhibit(p, t)
	branch, start := p.Branch(), &plan.Start{Tip: p.Life.Base}
	if t != nil {
		start = cmp.Or(t.Progress.Start, start)
		if t.Progress.Unlanded() {
			branch = t.Progress.Branch
		}
	}
	if p.IsBacklog() || p.Require(plan.Draft, plan.Validated) == nil {
		if branch = cmp.Or(c.currentBranch(), start.Branch); !c.env.Elsewhere {
			e.dir = c.state.Git.WorkTree()
		}
	}
	if e.dir == "" && branch != "" {
		e.dir, err = c.checkoutOf(branch)
	}
	if e.dir == "" && branch == "" {
		e.dir = c.mainDir()
	}
	if err == nil {
		e.commit, err = c.tip(branch)
	}
	if err != nil {
		return nil, err
	}
	if e.base = cmp.Or(start.Tip, e.commit); t != nil && t.Progress.Unlanded() {
		planTip, err := c.tip(p.Branch())
		if err != nil {
			return nil, err
		}
		e.base, err = c.sharedAncestor(planTip, e.commit) // without one, all is new
		if err != nil {
			return nil, err
		}
	} else if t == nil && branch == p.Branch() && p.Life.Base != "" {
		e.base = c.forkPoint(p)
	}
	switch {
	case e.dir != "":
		e.tree, err = c.snapshot(e.dir)
	case e.commit != "":
		e.tree, err = c.treeOf(e.commit)
	default:
		err = refuse(CodeMissing, "there is no code to judge: this clone has neither a worktree nor the branch %s", branch)
	}
	e.end, e.own = e.tree, e.tree
	return e, err
}

// forkPoint returns where a plan's own work begins. What a refresh brought in from the target is not part of that.
func (c *call) forkPoint(p *plan.Plan) string {
	fork, _ := c.git().Line(c.ctx, "merge-base", branchRefs+p.Life.Target, branchRefs+p.Branch()) // this clone may lack either
	return cmp.Or(fork, p.Life.Base)
}

// atCommit returns a commit that holds the work from base to source, which may have been merged into it.
func (c *call) atCommit(p *plan.Plan, t *plan.Task, commit, base, source string) (e *exhibit, err error) {
	e = c.newExhibit(p, t)
	e.commit, e.base = commit, base
	if e.tree, err = c.treeOf(commit); err != nil {
		return nil, err
	}
	e.end = e.tree
	e.own, err = c.treeOf(source)
	return e, err
}

func (c *call) treeOf(commit string) (string, error) {
	tree, err := c.git().Line(c.ctx, "rev-parse", "-q", "--verify", commit+"^{tree}")
	if gitcmd.ExitCode(err) == 1 {
		err = refuse(CodeMissing, "this clone lacks %s, which is to be judged", Short(commit))
	}
	return tree, err
}

// snapshot returns the tree that committing the work in a worktree would give.
func (c *call) snapshot(dir string) (string, error) { return worktree.Snapshot(c.ctx, dir) }

func (e *exhibit) close() {
	if e.removeScratch == nil {
		return
	}
	if err := e.removeScratch(); err != nil {
		e.warn("could not remove the scratch checkout %s: %v", e.scratch, err)
	}
	e.scratch, e.removeScratch = "", nil
}

func (e *exhibit) Subject() string { return shellLine(subjectArgs(e.ref)...) }
func (e *exhibit) Tree() string    { return e.tree }
func (e *exhibit) Locks() []string { return e.locks }
func (e *exhibit) Goal() string    { return e.goal }

// Env tells a check what it judges, and keeps the caller's lease from it.
func (e *exhibit) Env() []string {
	return []string{"LODESTAR_PLAN=" + e.ref.plan, "LODESTAR_TASK=" + e.ref.task, "LODESTAR_BASE=" + e.base, "LODESTAR_LEASE=", "LODESTAR_AGENT="}
}

func (e *exhibit) Dir() (_ string, err error) {
	if e.dir != "" || e.scratch != "" {
		return cmp.Or(e.dir, e.scratch), nil
	}
	dir := filepath.Join(e.worktreeRoot(), ".judge-"+randid.New(6))
	if e.removeScratch, err = e.worktrees().Scratch(e.ctx, e.commit, dir, e.includeFrom()); err != nil {
		return "", err
	}
	e.scratch = dir
	return dir, e.setUp(dir, true)
}

// between runs diff-tree over the work. Without a base, everything is new.
func (e *exhibit) between(args ...string) ([]string, error) {
	base := e.base
	if base == "" {
		var err error
		if base, err = e.git().Line(e.ctx, "mktree"); err != nil {
			return nil, err
		}
	}
	return e.git().Fields(e.ctx, slices.Concat([]string{"diff-tree", "-r", "--no-renames", "--no-ext-diff"}, args, []string{base, e.end})...)
}

func (e *exhibit) Changed() ([]string, error) { return e.between("-z", "--name-only") }

func (e *exhibit) Diff() (string, error) {
	patch, err := e.between("--patch", "--no-color")
	return strings.Join(patch, ""), err
}

func (e *exhibit) Read(paths ...string) (map[string][]byte, error) {
	listing, err := e.git().Fields(e.ctx, "ls-tree", "-r", "-z", e.tree)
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
	contents, err := e.git().Blobs(e.ctx, ids)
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
		files[name], err = gitcmd.In(dir).Output(e.ctx, "cat-file", "--filters", "--path="+path.Clean(name), ids[i])
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
		if isStandIn(files[name]) {
			return nil, refuse(CodeMissing, "cannot judge %s: this clone lacks its content in Git LFS, or its git-crypt key", name)
		}
	}
	return files, nil
}

// isStandIn reports whether a blob is what Git LFS or git-crypt stores in place of a file's content.
func isStandIn(blob []byte) bool {
	return bytes.HasPrefix(blob, []byte("version https://git-lfs.github.com/spec/")) || bytes.HasPrefix(blob, []byte("\x00GITCRYPT\x00"))
}

func (e *exhibit) Handoff(kind string) (body string, found bool, err error) {
	err = e.state.ViewPlan(e.ref.plan, func(p *state.Plan) error {
		all, err := p.Handoffs(e.ref.task)
		for _, h := range slices.Backward(all) {
			if found = strings.EqualFold(h.Kind, kind); found {
				body, err = p.HandoffBody(e.ref.task, h)
				break
			}
		}
		return err
	})
	return body, found, err
}

// Granted and Passed fail safe: what cannot be read was not granted, and has not passed.

func (e *exhibit) Granted(check string) (reason string, ok bool) {
	_ = e.state.ViewPlan(e.ref.plan, func(p *state.Plan) error {
		grants, err := p.Grants(e.ref.task)
		for _, g := range grants {
			if g.Check == check && g.Tree == e.own {
				reason, ok = strings.TrimSuffix(g.By+": "+g.Reason, ": "), true
			}
		}
		return err
	})
	return reason, ok
}

func (e *exhibit) Passed(key string) (passed bool) {
	_ = e.state.ViewPlan(e.ref.plan, func(p *state.Plan) error { passed = p.Passed(key); return nil })
	return passed && !e.fresh
}
