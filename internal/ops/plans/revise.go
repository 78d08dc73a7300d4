package plans

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/plan/format"
)

// Revision reports what a file did to a plan.
type Revision struct {
	PlanID string      `json:"plan_id"`
	Title  string      `json:"title"`
	State  plan.State  `json:"state"`
	Format format.Name `json:"format"`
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
}

// RevisionTotals counts what a file did to a plan's tasks.
type RevisionTotals struct {
	Added   int `json:"added"`
	Changed int `json:"changed"`
	Removed int `json:"removed"`
}

// TaskChange names the fields of a task that changed.
type TaskChange struct {
	ID     string   `json:"id"`
	Fields []string `json:"fields"`
}

// revisePlan makes d the plan's document, and its tasks the plan's. Tasks that no file defines stay.
func revisePlan(c *ops.Call, p *state.Plan, d *document, force bool) (Revision, error) {
	if err := p.CanEdit(); err != nil {
		return Revision{}, err
	}
	stored, err := p.Tasks()
	if err != nil {
		return Revision{}, err
	}
	tasks, res := reviseTasks(c, stored, d)
	inFile := make(map[string]bool, len(tasks))
	for i := range tasks {
		tasks[i].Order, inFile[tasks[i].ID] = i+1, true
	}
	var precious []string
	for _, t := range stored {
		switch progress := t.Progress; {
		case inFile[t.ID]:
		case t.Origin == "":
			t.Order = len(tasks) + 1
			tasks = append(tasks, t)
		default:
			res.Removed = append(res.Removed, t.ID)
			if p.LiveLease(t.ID) != nil || progress.Status == plan.Done || progress.Status == plan.Verified || progress.Unlanded() {
				precious = append(precious, t.ID)
			}
		}
	}
	if len(precious) > 0 && !force {
		return res, ops.Refuse(ops.NeedsForce, "%s lacks %s, which someone has claimed or finished: put that back, or drop it with plan update --force",
			d.name, phrase.Few(precious)).With(ops.Details{Tasks: precious})
	}
	res.Diagnostics = diagnose(d.Document, tasks)
	if p.Life.State != plan.Draft {
		if err := InvalidPlan(d.name, res.Diagnostics); err != nil {
			return res, err
		}
	}
	p.Title, p.Source = cmp.Or(d.Title, p.Title), &d.source
	p.SetDocument(d.data)
	err = p.Replace(tasks, res.Removed)
	res.PlanID, res.Title, res.State = p.ID, p.Title, p.State()
	return res, err
}

// reviseTasks returns the file's tasks with the progress that is stored for them. Of two with one id it takes the
// first; the diagnostics report the other.
func reviseTasks(c *ops.Call, stored []plan.Task, d *document) ([]plan.Task, Revision) {
	res := Revision{Format: d.Format, Added: []string{}, Changed: []TaskChange{}, Removed: []string{}, Skipped: lists.OrEmpty(d.Skipped)}
	byID := make(map[string]*plan.Task, len(stored))
	for i := range stored {
		byID[stored[i].ID] = &stored[i]
	}
	tasks := make([]plan.Task, 0, len(d.Tasks))
	seen := make(map[string]bool, len(d.Tasks))
	// A parent that the file leaves open after all its children are closed has something left to do.
	childrenClosed := map[string]bool{}
	for _, t := range d.Tasks {
		closed, met := childrenClosed[t.Parent]
		childrenClosed[t.Parent] = (closed || !met) && t.Progress.Status.Closed()
	}
	for _, t := range d.Tasks {
		if seen[strings.ToLower(t.ID)] || plan.CheckID(t.ID) != nil {
			continue
		}
		seen[strings.ToLower(t.ID)], t.Origin = true, d.origin()
		old := byID[t.ID]
		if old == nil {
			t.UID, t.StaysOpen = uuid.NewString(), t.Progress.Status == plan.Ready && childrenClosed[t.ID]
			tasks, res.Added = append(tasks, t), append(res.Added, t.ID)
			continue
		}
		keepUnstated(&t, old, d.Format)
		revised, fields := plan.Revise(*old, t)
		tasks = append(tasks, revised)
		if len(fields) > 0 {
			res.Changed = append(res.Changed, TaskChange{t.ID, fields})
		}
		if status := old.Progress.Status; (status == plan.Done || status == plan.Verified) && len(revised.Checklist.Unfinished()) > len(old.Checklist.Unfinished()) {
			c.Warn("%s is %s, and now has open checklist items; to have them done: lodestar task reopen %s", t.ID, status, t.ID)
		}
	}
	res.Tasks = len(tasks)
	return tasks, res
}

// origin says where a task came from. The tags of one Task Master file reuse ids, so each counts as a file.
func (d *document) origin() string {
	return strings.TrimSuffix(d.source.Format+":"+d.source.Path+"#"+d.source.Tag, "#")
}

// keepUnstated keeps what was set with task update where the file's format has no way to say it.
func keepUnstated(t, old *plan.Task, name format.Name) {
	if name != format.SpecYAML {
		t.Locks = old.Locks
	}
	if name == format.Tugplan || name == format.SpecKit {
		t.Acceptance = old.Acceptance
	}
	if name == format.Tugplan {
		t.Labels, t.Priority = old.Labels, old.Priority
	}
}

// diagnose joins what only the file can show with the proof of the graph that the plan really has.
func diagnose(doc *format.Document, tasks []plan.Task) []plan.Diagnostic {
	all := plan.Check(tasks)
	for _, d := range doc.Diagnostics {
		if !slices.Contains([]string{plan.CodeNoTasks, plan.CodeUnknownDependency, plan.CodeUnknownParent, plan.CodeCycle}, d.Code) {
			all = append(all, d)
		}
	}
	plan.SortDiagnostics(all)
	return lists.OrEmpty(all)
}

func reportRevision(c *ops.Call, res *Revision) {
	const most = 100
	res.Totals = RevisionTotals{len(res.Added), len(res.Changed), len(res.Removed)}
	if res.Created {
		res.Added = []string{}
	}
	res.Added, res.Removed = lists.UpTo(res.Added, most), lists.UpTo(res.Removed, most)
	res.Changed = lists.UpTo(res.Changed, most)
	warnOf(c, res.Diagnostics)
	if len(res.Skipped) > 0 {
		c.Warn("skipped %s: %s", phrase.Count(len(res.Skipped), "deleted record"), phrase.Few(res.Skipped))
	}
	if res.State == plan.Draft && len(plan.Errors(res.Diagnostics)) == 0 {
		c.Suggest(c.Command("plan.validate", res.PlanID))
	}
	c.Suggest(c.Command("plan.show", res.PlanID))
}
