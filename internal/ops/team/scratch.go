package team

import (
	"context"
	"errors"
	"path/filepath"

	"lodestar/internal/ops"
	"lodestar/internal/randid"
)

// Scratch is a checkout that nobody's work depends on.
type Scratch struct {
	Dir    string
	Remove func() error
}

// TeamScratch checks out the target branch apart from everyone's files, for the roles that write a plan.
var TeamScratch = teamOp(ops.Writes, checkOutScratch)

func checkOutScratch(c *ops.Call, _ struct{}) (Scratch, error) {
	w := c.Workspace()
	target, err := w.DefaultTarget(c.Ctx)
	if err != nil {
		return Scratch{}, err
	}
	tip, err := w.Tip(target)
	if err != nil {
		return Scratch{}, err
	}
	if tip == "" {
		const format = "branch %s has no commit to plan from: make a first commit on it"
		return Scratch{}, ops.Refuse(ops.BaseMissing, format, target)
	}
	w.SweepSlots(c.Ctx)
	dir := filepath.Join(w.WorktreeRoot(), ".judge-"+randid.New(6))
	remove, err := w.Worktrees().Scratch(context.WithoutCancel(c.Ctx), tip, dir, w.IncludeFrom())
	if err != nil {
		return Scratch{}, err
	}
	if _, err := w.SlotFor(c.Ctx, dir); err != nil {
		return Scratch{}, errors.Join(err, remove())
	}
	return Scratch{Dir: dir, Remove: func() error {
		w.EndCheckout(context.WithoutCancel(c.Ctx), dir)
		return remove()
	}}, nil
}
