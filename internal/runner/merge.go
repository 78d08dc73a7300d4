package runner

import (
	"context"
	"fmt"

	"lodestar/internal/ops"
	"lodestar/internal/ops/merges"
	"lodestar/internal/ops/team"
	"lodestar/internal/phrase"
	"lodestar/plan"
)

// merge puts the plan on its target. Of several supervisors one does so, and the others wait for it: to them a merge
// that is under way in another clone looks like one that was interrupted.
func (r *run) merge(ctx context.Context, last *Event) error {
	if !r.team.Shared {
		return r.mergeHere(ctx, last)
	}
	if err := r.refresh(ctx, nil, true); err != nil {
		return err
	}
	underWay := r.snapshot.State == plan.Merging && !r.team.ResumesMerge
	if !underWay && r.snapshot.State != plan.Merged {
		err := r.mergeHere(ctx, last)
		if !ops.HasCode(err, ops.WrongState, ops.AlreadyMerged) {
			return err
		}
		if err := r.refresh(ctx, nil, false); err != nil {
			return err
		}
		if r.snapshot.State != plan.Merging && r.snapshot.State != plan.Merged {
			return err
		}
	}
	if err := r.awaitOthersMerge(ctx); err != nil || r.snapshot.State == plan.Merged {
		return err
	}
	return r.mergeHere(ctx, last)
}

// awaitOthersMerge waits until another clone's merge has ended, or has taken so long that it counts as interrupted.
func (r *run) awaitOthersMerge(ctx context.Context) error {
	if r.snapshot.State == plan.Merging {
		r.own().say(Waiting, "waiting for the merge that another clone has begun")
	}
	waiting, stop := context.WithTimeout(r.working, team.LandingGrace)
	defer stop()
	for r.snapshot.State == plan.Merging && waiting.Err() == nil {
		if err := r.awaitChange(ctx, waiting); err != nil && waiting.Err() == nil {
			return err
		}
	}
	return context.Cause(r.working)
}

// mergeHere merges the plan as the run last saw it.
func (r *run) mergeHere(ctx context.Context, last *Event) error {
	request := merges.MergeRequest{PlanRequest: ops.PlanRequest{Plan: r.plan}, PR: r.mended}
	merged, err := do(ctx, r.own(), withoutFetch(merges.Merge), request)
	last.Commit = merged.Commit
	if merged.Commit != "" {
		text := fmt.Sprintf("merged %s into %s (%s)", r.plan, merged.Target, phrase.Short(merged.Commit))
		if merged.PushedTo != "" {
			text += ", and pushed it to " + merged.PushedTo
		}
		r.emit(Event{Kind: Merged, Commit: merged.Commit, Text: text})
	}
	r.announceProposal(merged)
	if len(merged.NewTasks) > 0 {
		return r.runPlan(ctx, last)
	}
	return err
}
