package exchange

import (
	"context"
	"strings"

	"lodestar/internal/state"
)

// Refetch downloads the remote's whole history of a state ref, also the objects that this clone is believed to have.
// It moves no ref.
func (r *Remote) Refetch(ctx context.Context, ref string) error {
	onBranch := branchPrefix + strings.TrimPrefix(ref, state.RefPrefix)
	listed, err := r.run(ctx, "ls-remote", "--", r.Name, ref, onBranch)
	if err != nil {
		return err
	}
	var there []string
	for name := range strings.FieldsSeq(string(listed)) {
		if name == ref || name == onBranch {
			there = append(there, name)
		}
	}
	if len(there) == 0 {
		return nil
	}
	args := append(fetchArgs(), "--refetch", "--no-prune", "--", r.Name)
	_, err = r.run(ctx, append(args, there...)...)
	return err
}
