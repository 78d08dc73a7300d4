package workspace

import (
	"context"

	"lodestar/gitstore"
	"lodestar/internal/state"
)

// RenumberPins makes the pins of tasks follow them to their new ids. Tasks may swap ids.
func (w *Workspace) RenumberPins(ctx context.Context, planID string, renamed map[string]string) error {
	for _, prefix := range []string{WorkPin(planID, ""), state.KeepPrefix + planID + "/tasks/"} {
		pins, err := w.state.Git.Refs(prefix)
		if err != nil {
			return err
		}
		before := map[string]gitstore.Hash{}
		for _, pin := range pins {
			before[pin.Name] = pin.Hash
		}
		after := map[string]gitstore.Hash{}
		for id := range renamed {
			after[prefix+id] = ""
		}
		for id, next := range renamed {
			after[prefix+next] = before[prefix+id]
		}
		for ref, commit := range after {
			if commit == before[ref] {
				continue
			}
			if err := w.state.Git.SetRef(ctx, ref, before[ref], commit); err != nil {
				return err
			}
		}
	}
	return nil
}
