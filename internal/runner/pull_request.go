package runner

import (
	"cmp"
	"context"
	"fmt"

	"lodestar/internal/ops"
	"lodestar/internal/ops/merges"
	"lodestar/internal/phrase"
	"lodestar/plan"
)

// takeFeedback makes tasks of what is new on the plan's pull request, if it has one.
func (r *run) takeFeedback(ctx context.Context) (merges.Feedback, error) {
	taken, err := do(ctx, r.own(), &merges.TakeFeedback, ops.PlanRequest{Plan: r.plan})
	r.announceFeedback(taken.URL, taken.Added)
	return taken, err
}

func (r *run) announceFeedback(url string, tasks []string) {
	if len(tasks) > 0 {
		text := fmt.Sprintf("made %s of the feedback on %s: %s", phrase.Count(len(tasks), "task"), url, phrase.Few(tasks))
		r.emit(Event{Kind: Feedback, Text: text})
	}
}

// implementWithFeedback works on the tasks and on the feedback on the plan's pull request, until none is new.
func (r *run) implementWithFeedback(ctx context.Context) error {
	if _, err := r.takeFeedback(ctx); err != nil {
		return err
	}
	for {
		if err := r.implement(ctx); err != nil {
			return err
		}
		taken, err := r.takeFeedback(ctx)
		if len(taken.Added) == 0 || err != nil {
			r.mended = taken.Mended
			return err
		}
	}
}

// announceProposal reports the pull request that a merge has opened or updated, if it has, and the feedback on it.
func (r *run) announceProposal(merged merges.MergeResult) {
	if merged.State == plan.Merged || merged.PRURL == "" && merged.Pushed == "" {
		return
	}
	text := fmt.Sprintf("proposed %s for %s: %s (checks: %s)", r.plan, merged.Target, merged.PRURL, merged.CIStatus)
	if merged.PRURL == "" {
		text = fmt.Sprintf("pushed %s; open its pull request at %s", merged.Pushed, cmp.Or(merged.OpenURL, "your forge"))
	}
	r.emit(Event{Kind: Proposed, Text: text})
	r.announceFeedback(merged.PRURL, merged.NewTasks)
}
