package exchange

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/state"
	"lodestar/plan"
)

// pull brings what was fetched into the local state refs. A ref that cannot be brought in is left as it is.
func (r *Remote) pull(ctx context.Context) error {
	for _, kind := range []string{stateMirror, branchMirror} {
		theirs, err := r.list(r.mirror(kind), state.RefPrefix)
		if err != nil {
			return err
		}
		if len(theirs) == 0 {
			continue
		}
		ours, err := r.list(state.RefPrefix, state.RefPrefix)
		if err != nil {
			return err
		}
		r.separateCases(ctx, ours, theirs)
		for _, ref := range theirs.names() {
			if theirs[ref] == ours[ref] || r.troubles[ref] != nil {
				continue
			}
			err := r.take(ctx, ref, theirs[ref], false)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if errors.Is(err, gitstore.ErrReadOnly) {
				return err
			}
			if err != nil {
				r.noteTrouble(ref, err)
			}
		}
	}
	return nil
}

// separateCases sets aside our new plans whose ids differ only by case from the remote's new ones. Some file systems
// would take the two for one ref.
func (r *Remote) separateCases(ctx context.Context, ours, theirs tips) {
	incoming := map[string]string{}
	for ref := range theirs {
		if ours[ref] == "" && strings.HasPrefix(ref, state.PlanPrefix) {
			incoming[strings.ToLower(ref)] = ref
		}
	}
	if len(incoming) == 0 {
		return
	}
	for ref := range ours {
		if other := incoming[strings.ToLower(ref)]; other != "" && theirs[ref] == "" {
			if err := r.movePlanAside(ctx, ref); err != nil {
				r.noteTrouble(ref, err)
				r.noteTrouble(other, err)
			}
		}
	}
}

// movePlanAside moves a plan to another id, with all its history.
func (r *Remote) movePlanAside(ctx context.Context, ref string) error {
	unlock, err := r.Store.Git.Lock(ctx, ref)
	if err != nil {
		return err
	}
	defer unlock()
	ours, err := r.Store.Tip(ref)
	if err != nil {
		return err
	}
	if err := r.setAside(ctx, ref, ours); err != nil {
		return err
	}
	return r.Store.Git.SetRef(ctx, ref, ours, "")
}

// take makes a local ref hold another commit's history too. Unless that commit is our own, it is validated first.
func (r *Remote) take(ctx context.Context, ref string, theirs gitstore.Hash, own bool) error {
	unlock, err := r.Store.Git.Lock(ctx, ref)
	if err != nil {
		return err
	}
	defer unlock()
	ours, err := r.Store.Tip(ref)
	if err != nil {
		return err
	}
	// If this fails, the steps that follow do too, and say why.
	if contained, _ := r.Store.Contains(ours, theirs); contained {
		return nil
	}
	if !own {
		if err := r.Store.CheckFetched(ref, theirs, ours); err != nil {
			return fmt.Errorf("on %s, %w", r.Name, err)
		}
	}
	joined, err := r.Store.MergeHistories(ctx, ref, ours, theirs)
	if _, clash := errors.AsType[*state.ClashError](err); clash {
		joined = theirs
		err = r.setAside(ctx, ref, ours)
	}
	if err != nil {
		return err
	}
	if err := r.Store.Git.SetRef(ctx, ref, ours, joined); err != nil {
		return err
	}
	r.Store.Wrote = true
	if ref == state.ConfigRef {
		r.Store.Refresh()
	}
	if own {
		return nil
	}
	r.Report.Pulled = append(r.Report.Pulled, Moved{Ref: ref, From: ours, To: joined, Merged: joined != theirs})
	return r.noteOverruled(ref, ours, joined)
}

// setAside gives our plan another id, because the remote has a different plan under this one.
func (r *Remote) setAside(ctx context.Context, ref string, ours gitstore.Hash) error {
	id := strings.TrimPrefix(ref, state.PlanPrefix)
	if id == plan.BacklogID {
		return &state.DamagedError{Ref: ref, Err: errors.New("its uid is not the backlog's")}
	}
	next, commit, err := r.Store.SetPlanAside(id, ours)
	if err != nil {
		return err
	}
	if err := r.take(ctx, state.PlanPrefix+next, commit, true); err != nil {
		return err
	}
	renaming := state.Overruling{Kind: state.OverruledID, Name: next}
	r.Report.Overruled = append(r.Report.Overruled, Overruled{ref, renaming})
	return r.Code.PlanRenamed(id, next)
}

// noteOverruled reports the overrulings in the commits that are new here, also those that another clone decided.
func (r *Remote) noteOverruled(ref string, from, to gitstore.Hash) error {
	if from == "" {
		return nil
	}
	id, isPlan := strings.CutPrefix(ref, state.PlanPrefix)
	for commit, err := range r.Store.Git.Log(to, from) {
		if err != nil {
			return err
		}
		for _, o := range state.ParseEvent(commit.Message).Overruled {
			r.Report.Overruled = append(r.Report.Overruled, Overruled{ref, o})
			if isPlan && o.Task != "" && o.Kind != state.OverruledField {
				if err := r.Code.TaskOverruled(id, o, from); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// pullCode brings the fetched branches on which work goes on into the local ones.
func (r *Remote) pullCode() error {
	theirs, err := r.list(r.mirror(codeMirror), codePrefix)
	if err != nil {
		return err
	}
	for _, ref := range theirs.names() {
		if strings.HasPrefix(ref, sidePrefix) {
			err = r.completeMove(ref, theirs[ref])
		} else {
			err = r.pullBranch(ref, theirs[ref])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pullBranch brings a remote's commit into a local branch, if work goes on there. A failure is noted as a trouble.
func (r *Remote) pullBranch(ref string, theirs gitstore.Hash) error {
	branch := strings.TrimPrefix(ref, branchRefs)
	before, err := r.Store.Tip(ref)
	if err != nil || theirs == "" || before == theirs || !r.Code.Open(branch) {
		return err
	}
	if err := r.Code.Absorb(branch, theirs); err != nil {
		r.noteTrouble(ref, err)
		return nil
	}
	after, err := r.Store.Tip(ref)
	if err == nil && after != before {
		r.Report.Pulled = append(r.Report.Pulled, Moved{Ref: ref, From: before, To: after, Merged: after != theirs})
	}
	return err
}

func (r *Remote) pullAll(ctx context.Context, code bool) error {
	if err := r.pull(ctx); err != nil || !code {
		return err
	}
	return r.pullCode()
}
