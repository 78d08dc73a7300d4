package workspace

import (
	"context"
	"os"
	"time"

	"lodestar/internal/shell"
	"lodestar/internal/slot"
	"lodestar/worktree"
)

// teardownLimit is how long worktree.teardown may run.
const teardownLimit = time.Minute

// EndCheckout tears a checkout down and frees its slot. What goes wrong is a warning.
func (w *Workspace) EndCheckout(ctx context.Context, dir string) {
	noted := slot.In(dir)
	if noted.Number == 0 {
		return
	}
	release, err := w.slots().Hold(ctx, noted)
	if err != nil {
		w.warn("%s was not torn down: %v", dir, err)
		return
	}
	defer release()
	w.endHeld(ctx, dir, noted)
}

// endHeld ends the use of a slot that the caller holds, unless someone else has meanwhile.
func (w *Workspace) endHeld(ctx context.Context, dir string, held slot.Slot) {
	if slot.In(dir) != held {
		return
	}
	record := w.slots().Read(held)
	record.Dir = dir
	if record.Number != 0 {
		w.endSlot(ctx, record)
	}
}

// SweepSlots tears down the checkouts that were removed by hand, and the scratch ones whose process died.
func (w *Workspace) SweepSlots(ctx context.Context) {
	err := w.slots().Abandoned(ctx, func(record slot.Record) {
		if record.Managed && w.awaitsTrust() {
			record.Remains.End()
			return
		}
		w.endSlot(ctx, record)
	})
	if err != nil && ctx.Err() == nil {
		w.warn("could not look for checkouts to tear down: %v", err)
	}
}

// EndAllCheckouts tears down every checkout that no process holds as a scratch one. The checkouts themselves stay.
func (w *Workspace) EndAllCheckouts(ctx context.Context) {
	for _, record := range w.slots().All() {
		if !record.Scratch {
			w.EndCheckout(ctx, record.Dir)
			w.abandonSlotAt(record.Dir)
		}
	}
	w.SweepSlots(ctx)
}

// endSlot runs the teardown and frees the slot. If the teardown is not trusted, the slot waits for a later sweep.
func (w *Workspace) endSlot(ctx context.Context, record slot.Record) {
	ctx = context.WithoutCancel(ctx)
	if slot.In(record.Dir) == record.Slot {
		if marker, err := setupMarker(record.Dir); err == nil {
			_ = os.Remove(marker) // a worktree that stays after all has to be set up again
		}
	}
	var err error
	if !record.Managed || w.tearDown(ctx, record) {
		err = w.slots().Free(ctx, record)
	} else {
		err = w.slots().Abandon(record)
	}
	if err != nil {
		w.warn("could not free the slot of %s: %v", record.Dir, err)
	}
}

// undoEarlierSetup tears down what an earlier set-up began in a checkout that is to be set up again. The slot stays.
func (w *Workspace) undoEarlierSetup(ctx context.Context, dir string) {
	if record := w.slots().Read(slot.In(dir)); record.SetUpBegun {
		record.Dir = dir
		w.tearDown(ctx, record)
	}
}

// endBeforeRemoval tears a branch's worktree down if it is going to be removed. One that is kept keeps its servers.
func (w *Workspace) endBeforeRemoval(ctx context.Context, removal worktree.Removal) {
	if removal.DryRun {
		return
	}
	w.SweepSlots(ctx) // the removal deletes abandoned scratch checkouts
	if w.teardownCommand() == "" {
		return
	}
	removal.DryRun = true
	would, err := w.Worktrees().Remove(ctx, removal)
	if err != nil || would.Outcome != worktree.OutcomeRemoved || would.Path == "" {
		return // the removal says why
	}
	if _, err := os.Stat(would.Path); err != nil {
		return // left to endAfterRemoval
	}
	// A worktree from before there were slots has been set up all the same.
	marker, _ := setupMarker(would.Path)
	if _, err := os.Stat(marker); err == nil || slot.In(would.Path).Number != 0 {
		if err := w.BeginCheckout(ctx, would.Path); err != nil {
			w.warn("%s was not torn down: %v", would.Path, err)
		}
	}
	w.EndCheckout(ctx, would.Path)
}

// endAfterRemoval ends the use of a removed worktree's slot, if there was no reason or no way to do so before.
func (w *Workspace) endAfterRemoval(ctx context.Context, dir string) {
	w.abandonSlotAt(dir)
	w.SweepSlots(ctx)
}

func (w *Workspace) abandonSlotAt(dir string) {
	for _, record := range w.slots().All() {
		if record.Dir != dir {
			continue
		}
		if err := w.slots().Abandon(record); err != nil {
			w.warn("could not free the slot of %s: %v", dir, err)
		}
	}
}

// tearDown runs worktree.teardown, and then ends what set-up left running. It reports false if the command has yet to
// be trusted.
func (w *Workspace) tearDown(ctx context.Context, record slot.Record) bool {
	defer record.Remains.End()
	line := w.teardownCommand()
	if line == "" {
		return true
	}
	if !w.isTrusted(line) {
		w.warn("worktree.teardown did not run for %s, since it is not trusted in this clone: "+
			"a person can read and approve it with lodestar trust", record.Dir)
		return false
	}
	w.runTeardown(ctx, line, record)
	return true
}

// runTeardown runs in the checkout or, if that is gone, in an empty directory, where it can harm nobody's files.
func (w *Workspace) runTeardown(ctx context.Context, line string, record slot.Record) {
	command := shell.Command{Line: line, Dir: record.Dir, Timeout: teardownLimit}
	command.Env = append(record.Env(), "LODESTAR_MAIN="+w.IncludeFrom())
	where := "in " + record.Dir
	if slot.In(record.Dir) != record.Slot {
		where = "for " + record.Dir + ", which is gone,"
		empty, err := os.MkdirTemp("", "lodestar-teardown-")
		if err != nil {
			w.warn("worktree.teardown could not run %s as there is no temporary directory: %v", where, err)
			return
		}
		defer func() { _ = os.RemoveAll(empty) }()
		command.Dir = empty
	}
	result, err := shell.Run(ctx, command)
	switch {
	case err != nil:
		w.warn("worktree.teardown could not run for %s: %v", record.Dir, err)
	case result.TimedOut:
		w.warn("worktree.teardown was stopped %s after %.0f seconds", where, teardownLimit.Seconds())
	case !result.OK():
		output := shell.LastLines(result.Output, 5)
		w.warn("worktree.teardown failed %s with exit status %d: %s", where, result.Exit, output)
	}
}

// teardownCommand returns worktree.teardown. Settings that cannot be read have none.
func (w *Workspace) teardownCommand() string {
	config, err := w.state.Settings()
	if err != nil {
		return ""
	}
	return config.Worktree.Teardown
}

func (w *Workspace) awaitsTrust() bool {
	line := w.teardownCommand()
	return line != "" && !w.isTrusted(line)
}

func (w *Workspace) isTrusted(line string) bool {
	return w.options.Trusts != nil && w.options.Trusts(line)
}
