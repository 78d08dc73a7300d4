package board

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/report"
)

// An export goes back through each plan's history until it has used up historyBudget. A task costs 1 at each commit,
// and its details cost dossierCost wherever they may have changed, and more for what their lists hold.
const (
	historyBudget = 100_000
	dossierCost   = 20
	handoffCost   = 4
)

// archive is all the data of a static page.
type archive struct {
	Overview report.Overview         `json:"overview"`
	Plans    map[string]archivedPlan `json:"plans"`
}

type archivedPlan struct {
	Timeline report.Timeline `json:"timeline"`
	// Revisions is newest first. The first is whole, and each other one has what differs from the one before it.
	Revisions []archivedRevision `json:"revisions"`
	// Diffs is by task, with the plan's own under "". They are those of the latest revision.
	Diffs map[string]change `json:"diffs"`
}

type archivedRevision struct {
	Plan delta `json:"plan"`
	// Dossiers is by task, with the plan's own under "".
	Dossiers map[string]patch `json:"dossiers"`
}

// Export returns the board as one page that needs no server.
func Export(ctx context.Context, o *report.Observer) ([]byte, error) {
	overview, err := o.Overview(ctx)
	if err != nil {
		return nil, err
	}
	all := archive{overview, map[string]archivedPlan{}}
	budget := diffBudget{diffs: mostExportedDiffs, bytes: mostExportedBytes}
	for _, p := range overview.Plans {
		a := archiver{observer: o, rewinder: o.Rewind(p.ID), id: p.ID, diffs: &budget, dossiers: map[string]fields{}}
		all.Plans[p.ID], err = a.archive(ctx)
		if err != nil {
			return nil, fmt.Errorf("export plan %s: %w", p.ID, err)
		}
	}
	data, err := json.Marshal(all)
	html, _ := page(data)
	return []byte(html), err
}

// IsExport reports whether a file's content is a page that Export made, in this version or an earlier one.
func IsExport(content []byte) bool {
	const data = `<script type="application/json" id="archive">{"overview":`
	return bytes.HasPrefix(content, []byte("<!doctype html>")) && bytes.Contains(content, []byte(data))
}

// archiver reads one plan from its latest commit backwards.
type archiver struct {
	observer *report.Observer
	rewinder *report.Rewinder
	id       string
	diffs    *diffBudget
	// dossiers has each task's as it was last read.
	dossiers map[string]fields
	// spent is the part of historyBudget that is used up.
	spent int
}

func (a *archiver) archive(ctx context.Context) (res archivedPlan, err error) {
	view, err := a.observer.Plan(ctx, a.id, "")
	if err != nil {
		return res, err
	}
	latest := archivedRevision{Plan: difference(nil, view)}
	latest.Dossiers, err = a.changedDossiers(ctx, "", latest.Plan.Order)
	if err != nil {
		return res, err
	}
	res.Revisions = append(res.Revisions, latest)
	res.Diffs = a.diffs.read(ctx, a.observer, view)
	res.Timeline, err = a.observer.Timeline(ctx, a.id)
	if err != nil {
		return res, err
	}
	// Agents may have gone on since the plan was read.
	events := res.Timeline.Events
	events = events[:1+slices.IndexFunc(events, func(e messages.Event) bool { return e.Commit == view.Revision })]
	res.Timeline.Events = events
	for i := len(events) - 2; i >= 0; i-- {
		earlier, err := a.observer.Plan(ctx, a.id, events[i].Commit)
		if err != nil {
			break // the page says of a commit that it lacks, such as a damaged one, that it was not exported
		}
		revision := archivedRevision{Plan: difference(view.Tasks, earlier)}
		touched := touchedBy(events[i+1], earlier.Tasks, revision.Plan.Tasks)
		a.spent += len(earlier.Tasks) + dossierCost*(1+len(touched))
		if a.spent > historyBudget {
			break
		}
		revision.Dossiers, err = a.changedDossiers(ctx, events[i].Commit, touched)
		if err != nil {
			break
		}
		res.Revisions, view = append(res.Revisions, revision), earlier
	}
	return res, ctx.Err()
}

// touchedBy returns the tasks whose details a commit may have changed: the one that it names and those whose cards
// changed, or all if it names none.
func touchedBy(e messages.Event, all, changed []report.TaskCard) (ids []string) {
	for _, t := range all {
		if e.Task == "" || t.ID == e.Task {
			ids = append(ids, t.ID)
		}
	}
	for _, t := range changed {
		if e.Task != "" && t.ID != e.Task {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

// changedDossiers reads the plan's dossier and those of some tasks, and returns how they differ from the last read.
func (a *archiver) changedDossiers(ctx context.Context, revision string, tasks []string) (map[string]patch, error) {
	read, err := a.rewinder.Tasks(ctx, append([]string{""}, tasks...), revision)
	if err != nil {
		return nil, err
	}
	changed := map[string]patch{}
	for id, task := range read {
		p, next, err := patchFor(a.dossiers[id], task)
		if err != nil {
			return nil, err
		}
		a.dossiers[id] = next
		if !p.empty() {
			changed[id] = p
		}
		if revision != "" {
			a.spent += entryCost(task.TaskDetails)
		}
	}
	return changed, nil
}

// entryCost is what the lists of a task cost that are read whole at each revision.
func entryCost(t report.TaskDetails) int {
	return handoffCost*len(t.Handoffs) + len(t.Transitions) + len(t.Checklist) + len(t.Blockers) + len(t.Dependencies)
}
