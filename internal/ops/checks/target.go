package checks

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/phrase"
	"lodestar/internal/randid"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/worktree"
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
	endScratch    func()
}

func (t *Target) close() {
	if t.endScratch != nil {
		t.endScratch()
	}
	if t.removeScratch == nil {
		return
	}
	if err := t.removeScratch(); err != nil {
		t.Warn("could not remove the scratch checkout %s: %v", t.scratch, err)
	}
	t.scratch, t.removeScratch = "", nil
}

// includesOtherWork reports whether the work is judged after being merged with something else.
func (t *Target) includesOtherWork() bool { return t.own != t.TreeID }

// isUnchanged reports whether the code is known to be what it was when the target was made.
func (t *Target) isUnchanged() bool {
	if t.dir == "" {
		return true
	}
	now, err := t.Workspace().Snapshot(t.Ctx, t.dir)
	return err == nil && now == t.TreeID
}

// Subject returns the arguments that name the task or the plan in a command.
func (t *Target) Subject() string { return phrase.ShellLine(messages.SubjectArgs(t.ref)...) }

// Tree returns the id of the tree that is judged.
func (t *Target) Tree() string { return t.TreeID }

// Locks returns the paths that the task may change.
func (t *Target) Locks() []string { return t.locks }

// Goal says what the work is for.
func (t *Target) Goal() string { return t.goal }

// Env tells a check what it judges, and keeps the caller's lease from it.
func (t *Target) Env() []string {
	return []string{
		"LODESTAR_PLAN=" + t.ref.Plan, "LODESTAR_TASK=" + t.ref.Task, "LODESTAR_BASE=" + t.base,
		"LODESTAR_LEASE=", "LODESTAR_AGENT=",
	}
}

// Dir returns a directory with the code. For a commit, the first call makes a scratch checkout.
func (t *Target) Dir() (_ string, err error) {
	if t.dir != "" || t.scratch != "" {
		return cmp.Or(t.dir, t.scratch), nil
	}
	t.Workspace().SweepSlots(t.Ctx)
	dir := filepath.Join(t.Workspace().WorktreeRoot(), ".judge-"+randid.New(6))
	t.removeScratch, err = t.checkOut(dir)
	if err != nil {
		return "", err
	}
	t.scratch = dir
	t.endScratch, err = t.Workspace().BeginScratch(t.Ctx, dir)
	if err != nil {
		return "", err
	}
	return dir, t.SetUp(dir, true)
}

// checkOut makes the scratch checkout. A plan as a whole is judged without the ignored files of earlier ones.
func (t *Target) checkOut(dir string) (remove func() error, err error) {
	w := t.Workspace()
	spares := w.Spares(t.ref.Plan)
	if t.ref.Task == "" {
		spares.KeepIgnored = false
	}
	return w.Worktrees().ScratchFrom(t.Ctx, spares, t.commit, dir, w.IncludeFrom())
}

// Changed lists the files that the work changes.
func (t *Target) Changed() ([]string, error) {
	return t.Workspace().ChangedBetween(t.Ctx, t.base, t.end)
}

// Diff returns the work as a patch.
func (t *Target) Diff() (string, error) { return t.Workspace().PatchBetween(t.Ctx, t.base, t.end) }

// Read returns the content of those of the paths that are files in the tree.
func (t *Target) Read(paths ...string) (map[string][]byte, error) {
	files, err := t.Workspace().StoredFiles(t.Ctx, t.TreeID, paths)
	if err != nil {
		return nil, err
	}
	contents := make(map[string][]byte, len(files))
	for _, file := range files {
		contents[file.Path], err = t.realContent(file)
		if err != nil {
			return nil, err
		}
	}
	return contents, nil
}

// realContent passes a file through git's filters if what git stores is not its content.
func (t *Target) realContent(file workspace.StoredFile) ([]byte, error) {
	if !needsFilter(file.Content) {
		return file.Content, nil
	}
	dir, err := t.Dir()
	if err != nil {
		return nil, err
	}
	content, err := t.Workspace().FilteredContent(t.Ctx, dir, file)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", file.Path, err)
	}
	if needsFilter(content) {
		return nil, ops.Refuse(ops.CodeMissing,
			"cannot check %s: this clone lacks its content in Git LFS, or its git-crypt key", file.Path)
	}
	return content, nil
}

// needsFilter reports whether a blob is what Git LFS or git-crypt stores in place of a file's content.
func needsFilter(blob []byte) bool {
	return bytes.HasPrefix(blob, []byte("version https://git-lfs.github.com/spec/")) ||
		bytes.HasPrefix(blob, []byte("\x00GITCRYPT\x00"))
}

// Handoff returns the latest body of a kind of handoff.
func (t *Target) Handoff(kind string) (body string, found bool, err error) {
	err = t.State.ViewPlan(t.ref.Plan, func(p *state.Plan) error {
		all, err := p.Handoffs(t.ref.Task)
		for _, h := range slices.Backward(all) {
			found = strings.EqualFold(h.Kind, kind)
			if found {
				body, err = p.HandoffBody(t.ref.Task, h)
				break
			}
		}
		return err
	})
	return body, found, err
}

// Granted returns who signed off or overrode a check for this work, and why. What cannot be read was not granted.
func (t *Target) Granted(check string) (reason string, ok bool) {
	_ = t.State.ViewPlan(t.ref.Plan, func(p *state.Plan) error {
		grants, err := p.Grants(t.ref.Task)
		for _, g := range grants {
			if g.Check == check && g.Tree == t.own {
				reason, ok = strings.TrimSuffix(g.By+": "+g.Reason, ": "), true
			}
		}
		return err
	})
	return reason, ok
}

// Passed reports whether an earlier pass of a check may be reused. What cannot be read has not passed.
func (t *Target) Passed(key string) bool {
	passed := false
	_ = t.State.ViewPlan(t.ref.Plan, func(p *state.Plan) error {
		passed = p.Passed(key)
		return nil
	})
	return passed && !t.Fresh
}

// MayHaveLeftovers reports whether a pass may be owed to ignored files that were reused. The scratch checkout of a
// plan as a whole has none.
func (t *Target) MayHaveLeftovers() bool {
	if t.ref.Task == "" && t.dir == "" {
		return false
	}
	config, err := t.Open()
	return err != nil || config.Worktree.Reuse || t.dir != "" && worktree.HasInherited(t.dir)
}
