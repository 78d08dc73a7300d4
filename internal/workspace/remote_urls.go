package workspace

import "context"

// RemoteURLs returns the URLs by which a remote is known, best first: as git rewrites them, and as they are configured.
// With push, those for pushing come before the others.
func (w *Workspace) RemoteURLs(ctx context.Context, remote string, push bool) []string {
	var urls []string
	if push {
		rewritten, _ := w.Git().Line(ctx, "remote", "get-url", "--push", "--", remote) // an unknown remote has none
		configured, _ := w.state.Git.Config("remote." + remote + ".pushurl")
		urls = append(urls, rewritten, configured)
	}
	rewritten, _ := w.Git().Line(ctx, "remote", "get-url", "--", remote)
	configured, _ := w.state.Git.Config("remote." + remote + ".url")
	return append(urls, rewritten, configured)
}
