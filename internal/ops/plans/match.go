package plans

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/plan/format"
)

// TaskMatch says which stored task a step of the file is.
type TaskMatch struct {
	// ID is the task's id from now on, and Was the one that it had.
	ID    string     `json:"id"`
	Was   string     `json:"was"`
	Title string     `json:"title"`
	By    plan.Basis `json:"by"`
	// Status is the stored status that the step takes over.
	Status plan.Status `json:"status"`
}

// alignment gives stored tasks and the steps of a file the same ids, so that they can then be compared by id.
type alignment struct {
	c *ops.Call
	p *state.Plan
	d *Document
	// stored holds the plan's tasks and, by their uids in moved, those that went to other plans.
	stored []plan.Task
	moved  map[string]state.MovedTask
	// steps holds the file's tasks. Of two with one id it has the first; the diagnostics report the other.
	steps []plan.Task
	// inFlow holds the tasks whose flow is running or held.
	inFlow []string

	matches []TaskMatch
	// renamed gives the new ids of stored tasks.
	renamed map[string]string
}

// newAlignment reads what is stored. Only the tasks for which ofFile is true can be found under another id.
func newAlignment(c *ops.Call, p *state.Plan, d *Document, ofFile func(*plan.Task) bool) (*alignment, error) {
	a := &alignment{c: c, p: p, d: d, moved: map[string]state.MovedTask{}, renamed: map[string]string{}}
	var err error
	a.stored, err = p.Tasks()
	if err != nil {
		return nil, err
	}
	a.inFlow, err = p.ActiveFlows()
	if err != nil {
		return nil, err
	}
	for i := range a.stored {
		if !ofFile(&a.stored[i]) {
			a.stored[i].Origin = ""
		}
	}
	moved, err := p.MovedTasks()
	if err != nil {
		return nil, err
	}
	for _, t := range moved {
		if ofFile(&t.Task) {
			a.moved[t.UID] = t
			a.stored = append(a.stored, t.Task)
		}
	}
	slices.SortStableFunc(a.stored, func(x, y plan.Task) int { return cmp.Compare(x.Order, y.Order) })
	seen := make(map[string]bool, len(d.Tasks))
	for _, t := range d.Tasks {
		key := strings.ToLower(t.ID)
		if !seen[key] && plan.CheckID(t.ID) == nil {
			a.steps = append(a.steps, t)
		}
		seen[key] = true
	}
	return a, nil
}

func (a *alignment) wasMoved(t *plan.Task) bool {
	_, moved := a.moved[t.UID]
	return moved
}

// hasProgress reports whether anything would be wrong for another step to inherit from a task.
func (a *alignment) hasProgress(t *plan.Task) bool {
	progress := &t.Progress
	begun := progress.Lease != nil || progress.Start != nil || progress.Branch != "" || t.Savepoint != nil
	decided := progress.Status != plan.Ready && progress.Status != plan.Todo
	ticked := slices.ContainsFunc(t.Checklist, func(item plan.Item) bool { return !item.At.IsZero() })
	return begun || decided || ticked || a.wasMoved(t) || a.p.HasRecords(t.ID)
}

// match pairs steps with tasks. It refuses where that is uncertain, unless such tasks are to count as gone.
func (a *alignment) match(force bool) ([]plan.Pair, error) {
	// An issue tracker never renumbers, and its titles recur.
	if a.d.Format == format.Beads {
		return a.matchByID(), nil
	}
	matching := plan.Match(a.stored, a.steps, a.hasProgress)
	doubts := slices.DeleteFunc(matching.Doubts, func(d plan.Doubt) bool { return a.wasMoved(&a.stored[d.Stored]) })
	if len(doubts) > 0 && !force {
		return nil, a.refuseDoubts(doubts)
	}
	return matching.Pairs, nil
}

func (a *alignment) matchByID() (pairs []plan.Pair) {
	at := make(map[string]int, len(a.stored))
	for i := range a.stored {
		t := &a.stored[i]
		if !a.wasMoved(t) || a.p.Node(t.ID) == nil {
			at[t.ID] = i
		}
	}
	for i := range a.steps {
		if stored, ok := at[a.steps[i].ID]; ok {
			pairs = append(pairs, plan.Pair{Stored: stored, File: i, By: plan.ByID})
		}
	}
	return pairs
}

func (a *alignment) refuseDoubts(doubts []plan.Doubt) error {
	var details ops.Details
	for _, doubt := range doubts {
		details.Tasks = append(details.Tasks, a.stored[doubt.Stored].ID)
	}
	t := &a.stored[doubts[0].Stored]
	var candidates []string
	for _, i := range doubts[0].Candidates {
		details.Candidates = append(details.Candidates, a.steps[i].ID)
		candidates = append(candidates, fmt.Sprintf("%s %q", a.steps[i].ID, a.steps[i].Title))
	}
	message := fmt.Sprintf("cannot tell whether %s %q, which has progress, is %s in %s",
		t.ID, t.Title, strings.Join(candidates, " or "), a.d.name)
	if len(doubts) > 1 {
		message += ", nor which step is " + phrase.Few(details.Tasks[1:])
	}
	refusal := ops.Refuse(ops.NeedsForce, "%s. If it is the same work, give the task and its step a title that no "+
		"other has, with task update --title, and try again. If it is other work, pass --force, and the step starts anew",
		message).With(details)
	ref := ops.TaskRef{Plan: a.p.ID, Task: t.ID}.String()
	if title := a.steps[doubts[0].Candidates[0]].Title; len(candidates) == 1 && title != t.Title {
		return refusal.Try(a.c.Command("task.update", ref, "--title", title))
	}
	return refusal.Try(a.c.Command("task.show", ref))
}

// inUse reports whether a holder, a flow or a branch still knows a task by its id.
func (a *alignment) inUse(t *plan.Task) (bool, error) {
	if t.Progress.Lease != nil || t.Progress.Unlanded() || slices.Contains(a.inFlow, t.ID) {
		return true, nil
	}
	for _, branch := range append([]string{t.Progress.Branch}, t.Progress.Former...) {
		tip, err := a.c.Workspace().Tip(branch)
		if tip != "" || err != nil {
			return true, err
		}
	}
	return false, nil
}

// apply gives each matched task the id of its step, and returns the document with the ids that its steps have in the
// plan. A task that is in use keeps its id, and so does one that the file does not define.
func (a *alignment) apply(pairs []plan.Pair) (*Document, error) {
	ids := newIDPool(a.stored, a.steps)
	stepOf := make(map[int]plan.Pair, len(pairs))
	for _, pair := range pairs {
		stepOf[pair.Stored] = pair
	}
	// given has the plan's id for each step that does not keep the file's. It is empty for one that is left out.
	given := map[string]string{}
	kept := map[string]bool{}
	for i := range a.stored {
		t := &a.stored[i]
		pair, matched := stepOf[i]
		if a.wasMoved(t) || matched && a.steps[pair.File].ID == t.ID || !matched && !ids.inFile(t.ID) {
			continue
		}
		inUse, err := a.inUse(t)
		if err != nil {
			return nil, err
		}
		switch {
		case inUse || t.Origin == "":
			kept[strings.ToLower(t.ID)] = true
			if matched {
				given[a.steps[pair.File].ID] = t.ID
			}
		case !matched:
			a.renamed[t.ID] = ids.spare(t.ID, "old")
		}
	}
	taskOf := make(map[int]plan.Pair, len(pairs))
	for _, pair := range pairs {
		taskOf[pair.File] = pair
	}
	for i := range a.steps {
		step := &a.steps[i]
		pair, matched := taskOf[i]
		var t *plan.Task
		if matched {
			t = &a.stored[pair.Stored]
		}
		if matched && a.wasMoved(t) {
			given[step.ID] = ""
			to := a.moved[t.UID]
			a.c.Warn("left out %s %q, which was moved to %s/%s: take it out of %s, or move it back",
				step.ID, step.Title, to.ToPlan, to.ToID, a.d.name)
			continue
		}
		if given[step.ID] == "" && kept[strings.ToLower(step.ID)] {
			given[step.ID] = ids.insteadOf(step.ID, t)
		}
		id := cmp.Or(given[step.ID], step.ID)
		if id != step.ID {
			a.c.Warn("the file's %s %q is %s for now, since a task keeps its id while it is worked on or if no file "+
				"defines it; a later update gives the step its own", step.ID, step.Title, id)
		}
		if matched {
			a.note(t, TaskMatch{ID: id, Was: t.ID, Title: step.Title, By: pair.By, Status: t.Progress.Status})
		}
	}
	return a.d.withIDs(a.steps, given), a.renumber()
}

func (a *alignment) note(t *plan.Task, match TaskMatch) {
	if match.ID != t.ID {
		a.renamed[t.ID] = match.ID
	}
	if match.ID != t.ID || match.Title != t.Title || a.hasProgress(t) {
		a.matches = append(a.matches, match)
	}
}

// renumber stores the new ids. The names of branches that are gone change too, since other tasks will use them.
func (a *alignment) renumber() error {
	if err := a.p.Renumber(a.renamed); err != nil {
		return err
	}
	for was, id := range a.renamed {
		t, err := a.p.Task(id)
		if err != nil {
			return err
		}
		progress := &t.Progress
		progress.Branch = plan.RenamedTaskBranch(progress.Branch, was, id)
		if progress.Start != nil {
			progress.Start.Branch = plan.RenamedTaskBranch(progress.Start.Branch, was, id)
		}
		for i, branch := range progress.Former {
			progress.Former[i] = plan.RenamedTaskBranch(branch, was, id)
		}
		if _, err := a.p.Save(t); err != nil {
			return err
		}
	}
	return nil
}

// formerIDs returns the ids that tasks had before they were renamed.
func (a *alignment) formerIDs(ids []string) []string {
	was := make(map[string]string, len(a.renamed))
	for old, id := range a.renamed {
		was[id] = old
	}
	former := make([]string, len(ids))
	for i, id := range ids {
		former[i] = cmp.Or(was[id], id)
	}
	return former
}
