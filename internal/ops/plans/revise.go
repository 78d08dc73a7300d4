package plans

import (
	"cmp"
	"strings"

	"github.com/google/uuid"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
	"lodestar/plan/format"
)

// Revision reports what a file did to a plan.
type Revision struct {
	PlanID string      `json:"plan_id"`
	Title  string      `json:"title"`
	State  plan.State  `json:"state"`
	Format format.Name `json:"format"`
	// Understood says how the file was read.
	Understood format.Reading `json:"understood"`
	// Created is true if the plan is new.
	Created bool `json:"created"`
	// Tasks counts the tasks in the file.
	Tasks int `json:"tasks"`
	// Totals counts the difference in full. The lists below hold its first hundred entries each, and
	// Added none for a new plan.
	Totals  RevisionTotals `json:"totals"`
	Added   []string       `json:"added"`
	Changed []TaskChange   `json:"changed"`
	Removed []string       `json:"removed"`
	// Skipped lists the file's deleted records.
	Skipped     []string          `json:"skipped"`
	Diagnostics []plan.Diagnostic `json:"diagnostics"`
	// Matched says which step each task is that has progress, or gets another id or title.
	Matched []TaskMatch `json:"matched,omitempty"`
	// DryRun is true if nothing was stored.
	DryRun bool `json:"dry_run,omitempty"`

	// renamed gives the new ids of stored tasks, by their old ones.
	renamed map[string]string
	// left is what removed tasks have committed on the plan's branch, and reverts are the commands that take it off.
	left    []workspace.UnacceptedWork
	reverts []ops.Next
}

// RevisionTotals counts what a file did to a plan's tasks.
type RevisionTotals struct {
	Added   int `json:"added"`
	Changed int `json:"changed"`
	Removed int `json:"removed"`
	// Renumbered counts the tasks that took another id from the file.
	Renumbered int `json:"renumbered,omitempty"`
}

// TaskChange names the fields of a task that changed.
type TaskChange struct {
	ID     string   `json:"id"`
	Fields []string `json:"fields"`
}

// revisePlan makes d the plan's document, and its tasks the plan's. Tasks that no file defines stay.
func revisePlan(c *ops.Call, p *state.Plan, d *Document, force bool) (Revision, error) {
	if err := p.CanEdit(); err != nil {
		return Revision{}, err
	}
	a, err := newAlignment(c, p, d, func(t *plan.Task) bool { return t.Origin != "" })
	if err != nil {
		return Revision{}, err
	}
	pairs, err := a.match(force)
	if err != nil {
		return Revision{}, err
	}
	d, err = a.apply(pairs)
	if err != nil {
		return Revision{}, err
	}
	stored, err := p.Tasks()
	if err != nil {
		return Revision{}, err
	}
	if err := checkChecklists(stored, d); err != nil {
		return Revision{}, err
	}
	tasks, res := reviseTasks(c, stored, d)
	res.Matched, res.renamed = a.matches, a.renamed
	inFile := make(map[string]bool, len(tasks))
	for i := range tasks {
		tasks[i].Order = i + 1
		inFile[tasks[i].ID] = true
	}
	var workedOn []string
	var dropped []*plan.Task
	for _, t := range stored {
		if inFile[t.ID] {
			continue
		}
		if t.Origin == "" {
			t.Order = len(tasks) + 1
			tasks = append(tasks, t)
			continue
		}
		res.Removed = append(res.Removed, t.ID)
		if p.LiveLease(t.ID) != nil || IsFinished(t.Progress.Status) || t.Progress.Unlanded() {
			workedOn = append(workedOn, t.ID)
		}
		t.ID = a.formerIDs([]string{t.ID})[0] // the history and the commits know it by that
		dropped = append(dropped, &t)
	}
	res.left, err = c.Workspace().UnacceptedWorkOf(c.Ctx, p, dropped)
	if err != nil {
		return res, err
	}
	res.reverts = c.RevertHints(&p.Plan, res.left)
	workedOn = a.formerIDs(workedOn)
	if len(workedOn) == 0 && len(res.left) > 0 && !force {
		ids := workspace.TasksOf(res.left)
		return res, ops.Refuse(ops.NeedsForce,
			"%s lacks %s, whose commits on %s nobody has accepted: revert them, or keep them with plan update --force",
			d.name, phrase.Few(ids), p.Branch()).With(ops.Details{Tasks: ids}).Try(res.reverts...)
	}
	if len(workedOn) > 0 && !force {
		return res, ops.Refuse(ops.NeedsForce,
			"%s lacks %s, which someone has claimed or finished: put that back, or drop it with plan update --force",
			d.name, phrase.Few(workedOn)).With(ops.Details{Tasks: workedOn})
	}
	res.Diagnostics = diagnose(d.Document, tasks)
	if p.Life.State != plan.Draft {
		if err := InvalidPlan(d.name, res.Diagnostics); err != nil {
			return res, err
		}
	}
	p.Title = cmp.Or(d.Title, p.Title)
	p.Source = &d.source
	p.SetDocument(d.data)
	if err := p.Replace(tasks, res.Removed); err != nil {
		return res, err
	}
	for _, id := range res.Removed {
		p.DeleteRecords(id)
	}
	res.Removed = a.formerIDs(res.Removed)
	res.PlanID, res.Title, res.State = p.ID, p.Title, p.State()
	return res, nil
}

// checkChecklists refuses a checklist that is past the limit, unless one as long is stored already.
func checkChecklists(stored []plan.Task, d *Document) error {
	limit := plan.MaxItems
	for i := range stored {
		limit = max(limit, len(stored[i].Checklist))
	}
	for i := range d.Tasks {
		if t := &d.Tasks[i]; len(t.Checklist) > limit {
			return ops.Refuse(ops.TooLarge, "%s in %s has %d checklist items, and the limit for one task is %d: split it",
				t.ID, d.name, len(t.Checklist), plan.MaxItems)
		}
	}
	return nil
}

// reviseTasks returns the file's tasks with the progress that is stored for them. Of two with one id it takes the
// first; the diagnostics report the other.
func reviseTasks(c *ops.Call, stored []plan.Task, d *Document) ([]plan.Task, Revision) {
	res := Revision{
		Format: d.Format, Understood: d.Reading, Skipped: lists.OrEmpty(d.Skipped),
		Added: []string{}, Changed: []TaskChange{}, Removed: []string{},
	}
	byID := make(map[string]*plan.Task, len(stored))
	for i := range stored {
		byID[stored[i].ID] = &stored[i]
	}
	tasks := make([]plan.Task, 0, len(d.Tasks))
	seen := make(map[string]bool, len(d.Tasks))
	childrenClosed := parentsOfOnlyClosed(d.Tasks)
	for _, t := range d.Tasks {
		key := strings.ToLower(t.ID)
		if seen[key] || plan.CheckID(t.ID) != nil {
			continue
		}
		seen[key] = true
		t.Origin = d.origin()
		old := byID[t.ID]
		if old == nil {
			t.UID = uuid.NewString()
			// A parent that the file leaves open after all its children are closed has something left to do.
			t.StaysOpen = t.Progress.Status == plan.Ready && childrenClosed[t.ID]
			tasks = append(tasks, t)
			res.Added = append(res.Added, t.ID)
			continue
		}
		keepUnstated(&t, old, d.Format)
		revised, fields := plan.Revise(*old, t)
		tasks = append(tasks, revised)
		if len(fields) > 0 {
			res.Changed = append(res.Changed, TaskChange{ID: t.ID, Fields: fields})
		}
		gainedItems := len(revised.Checklist.Unfinished()) > len(old.Checklist.Unfinished())
		if gainedItems && IsFinished(old.Progress.Status) {
			c.Warn("%s is %s, and now has open checklist items; to have them done: lodestar task reopen %s",
				t.ID, old.Progress.Status, t.ID)
		}
	}
	res.Tasks = len(tasks)
	return tasks, res
}

// parentsOfOnlyClosed is true for the tasks that have children, all of them closed.
func parentsOfOnlyClosed(tasks []plan.Task) map[string]bool {
	allClosed := map[string]bool{}
	for _, t := range tasks {
		allClosed[t.Parent] = true
	}
	for _, t := range tasks {
		if !t.Progress.Status.Closed() {
			allClosed[t.Parent] = false
		}
	}
	return allClosed
}

// origin says where a task came from. The tags of one Task Master file reuse ids, so each counts as a file.
func (d *Document) origin() string {
	return strings.TrimSuffix(d.source.Format+":"+d.source.Path+"#"+d.source.Tag, "#")
}

// keepUnstated keeps what was set with task update where the file's format has no way to say it.
func keepUnstated(t, old *plan.Task, name format.Name) {
	if name != format.SpecYAML {
		t.Locks = old.Locks
	}
	if name.SameKind(format.Tugplan) || name == format.SpecKit {
		t.Acceptance = old.Acceptance
	}
	if name.SameKind(format.Tugplan) {
		t.Labels, t.Priority = old.Labels, old.Priority
	}
}

// reportRevision follows a revision that was stored or tried. It has this clone's pins follow renumbered tasks, counts
// and shortens the lists, and adds the warnings and hints to the call.
func reportRevision(c *ops.Call, res *Revision) {
	const most = 100
	if len(res.renamed) > 0 && !res.DryRun {
		if err := c.Workspace().RenumberPins(c.Uncancelled().Ctx, res.PlanID, res.renamed); err != nil {
			c.Warn("the pins on the code of renumbered tasks keep their old names: %v", err)
		}
	}
	res.Totals = RevisionTotals{Added: len(res.Added), Changed: len(res.Changed), Removed: len(res.Removed)}
	for _, match := range res.Matched {
		if match.ID != match.Was {
			res.Totals.Renumbered++
		}
	}
	if !res.DryRun {
		res.Matched = lists.UpTo(res.Matched, most)
	}
	if res.Created {
		res.Added = []string{}
	}
	res.Added = lists.UpTo(res.Added, most)
	res.Removed = lists.UpTo(res.Removed, most)
	res.Changed = lists.UpTo(res.Changed, most)
	warnOf(c, res.Diagnostics)
	if len(res.Skipped) > 0 {
		c.Warn("skipped %s: %s", phrase.Count(len(res.Skipped), "deleted record"), phrase.Few(res.Skipped))
	}
	if len(res.left) > 0 {
		c.Warn("the commits of %s stay on the plan's branch, and are merged with the rest unless they are reverted",
			phrase.Few(workspace.TasksOf(res.left)))
	}
	if res.DryRun {
		return
	}
	c.Suggest(res.reverts...)
	if res.State == plan.Draft && len(plan.Errors(res.Diagnostics)) == 0 {
		c.Suggest(c.Command("plan.validate", res.PlanID))
	}
	c.Suggest(c.Command("plan.show", res.PlanID))
}
