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
	there, err := r.Look(ctx, ref, onBranch)
	if err != nil || len(there) == 0 {
		return err
	}
	args := append(fetchArgs(), "--refetch", "--no-prune", "--", r.Name)
	return r.runFetch(ctx, append(args, tips(there).names()...))
}
