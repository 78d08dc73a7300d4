package report

import (
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/term"
)

// RemoteView says how old this clone's view is of the remote that it fetched last.
type RemoteView struct {
	Name string `json:"name"`
	// FetchedAt is missing if this clone has no record of a fetch.
	FetchedAt time.Time `json:"fetched_at,omitzero"`
}

// remoteView returns nil for a clone in local mode that has never synced.
func remoteView(c *ops.Call) *RemoteView {
	if name, fetched := c.State.LastFetched(); name != "" {
		return &RemoteView{Name: name, FetchedAt: fetched}
	}
	if !c.State.Shared() {
		return nil
	}
	name, err := c.RemoteName("")
	if err != nil {
		return nil // the next command that needs a remote says what is wrong
	}
	return &RemoteView{Name: name}
}

// Describe gives the view's age in a sentence.
func (v *RemoteView) Describe(now time.Time) string {
	if v.FetchedAt.IsZero() {
		return "This clone has not fetched from " + v.Name + " yet."
	}
	return "State last fetched from " + v.Name + " " + term.Span(max(0, now.Sub(v.FetchedAt))) + " ago."
}
