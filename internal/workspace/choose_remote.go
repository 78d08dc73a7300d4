package workspace

import "context"

// ChooseRemote makes a remote the one with which this clone exchanges state.
func (w *Workspace) ChooseRemote(ctx context.Context, name string) error {
	return w.Git().Run(ctx, "config", "--local", "lodestar.remote", name)
}
