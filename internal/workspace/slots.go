package workspace

import (
	"context"
	"fmt"
	"sync"

	"lodestar/internal/shell"
	"lodestar/internal/slot"
)

func (w *Workspace) slots() slot.Registry { return slot.Registry{Git: w.state.Git} }

// SlotFor returns the slot of a checkout in which a command is about to run. One that Lodestar did not set up gets a
// slot too, but is not torn down.
func (w *Workspace) SlotFor(ctx context.Context, dir string) (slot.Slot, error) {
	if noted := slot.In(dir); noted.Number != 0 {
		return noted, nil
	}
	record, err := w.takeSlot(ctx, dir, nil)
	return record.Slot, err
}

func (w *Workspace) takeSlot(ctx context.Context, dir string, change func(*slot.Record)) (slot.Record, error) {
	record, err := w.slots().Take(ctx, dir, change)
	if err != nil {
		return record, fmt.Errorf("give %s a slot: %w", dir, err)
	}
	return record, nil
}

// BeginCheckout gives a worktree a slot, unless it has one, and sees to it that it is torn down in the end.
func (w *Workspace) BeginCheckout(ctx context.Context, dir string) error {
	w.SweepSlots(ctx)
	_, err := w.takeSlot(ctx, dir, func(r *slot.Record) { r.Managed = true })
	return err
}

// BeginScratch is BeginCheckout for a checkout that is in use until end is called, or this process dies.
func (w *Workspace) BeginScratch(ctx context.Context, dir string) (end func(), err error) {
	record, err := w.takeSlot(ctx, dir, nil)
	if err != nil {
		return nil, err
	}
	release, err := w.slots().Hold(ctx, record.Slot)
	if err != nil {
		return nil, err
	}
	if _, err := w.takeSlot(ctx, dir, func(r *slot.Record) { r.Managed, r.Scratch = true, true }); err != nil {
		release()
		return nil, err
	}
	return sync.OnceFunc(func() {
		defer release()
		w.endHeld(ctx, dir, record.Slot)
	}), nil
}

// runSetupCommand runs set-up with its checkout's slot. Where a teardown is to end them, the processes that it starts
// in the background live on.
func (w *Workspace) runSetupCommand(ctx context.Context, command shell.Command) (shell.Result, error) {
	record, err := w.takeSlot(ctx, command.Dir, func(r *slot.Record) { r.Managed, r.SetUpBegun = true, true })
	if err != nil {
		return shell.Result{}, err
	}
	command.Env = append(command.Env, record.Env()...)
	if w.teardownCommand() == "" {
		return shell.Run(ctx, command)
	}
	result, remains, err := shell.RunAndLeave(ctx, command, w.slots().LogPath(record.Slot))
	if err != nil {
		return result, err
	}
	_, err = w.takeSlot(context.WithoutCancel(ctx), command.Dir, func(r *slot.Record) { r.Remains = remains })
	if err != nil {
		remains.End()
	}
	return result, err
}
