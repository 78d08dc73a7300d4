package plans

import (
	"slices"
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/plan/format"
)

// ImportRequest brings a file's tasks into the backlog.
type ImportRequest struct {
	PlanFile
	Prefix string `json:"prefix,omitempty" jsonschema:"put this before every id, to keep two files' tasks apart"`
	Force  bool   `json:"force,omitempty" jsonschema:"overwrite tasks that have the same ids but came from elsewhere"`
}

// Import brings a file's tasks into the backlog.
var Import = ops.Op[ImportRequest, Revision]{Info: ops.Info{
	Name: "import", Effect: ops.Destroys, Summary: "Add tasks from a file or another tracker to the backlog",
	Explain: `Reads Markdown plans (also those of Kiro, OpenSpec, superpowers and Cursor), spec.yaml, beads, spec-kit,
Task Master, Ralph's prd.json, and Backlog.md files and folders, recognised by content.
A file with errors stores nothing.
Importing again updates the tasks and keeps their progress. It never removes one.`,
}, Func: runImport}

func runImport(c *ops.Call, req ImportRequest) (res Revision, err error) {
	if err := c.Identify(); err != nil {
		return res, err
	}
	d, err := ReadDocument(c, req.PlanFile)
	if err != nil {
		return res, err
	}
	if err := d.addPrefix(req.Prefix); err != nil {
		return res, err
	}
	if len(d.Tasks) == 0 && d.Format.SameKind(format.Tugplan) {
		return res, InvalidPlan(d.name, d.Diagnostics)
	}
	err = c.State.UpdatePlan(c.Ctx, plan.BacklogID, func(p *state.Plan) error {
		stored, err := p.Tasks()
		if err != nil {
			return err
		}
		clashes := d.clashes(stored)
		if len(clashes) > 0 && !req.Force {
			return ops.Refuse(ops.AlreadyExists, "the backlog has other tasks with ids that %s uses (%s): "+
				"keep them apart with --prefix, or overwrite them with --force",
				d.name, phrase.Few(clashes)).With(ops.Details{Tasks: lists.UpTo(clashes, 100)})
		}
		a, aligned, err := alignImport(c, p, d, req.Force)
		if err != nil {
			return err
		}
		stored, err = p.Tasks()
		if err != nil {
			return err
		}
		if err := checkChecklists(stored, aligned); err != nil {
			return err
		}
		var tasks []plan.Task
		tasks, res = reviseTasks(c, stored, aligned)
		res.Matched, res.renamed = a.matches, a.renamed
		all := placeAmong(stored, tasks)
		res.Diagnostics = []plan.Diagnostic{}
		if len(all) > 0 {
			res.Diagnostics = diagnose(d.Document, all)
		}
		if err := InvalidPlan(d.name, res.Diagnostics); err != nil {
			return err
		}
		p.Describe(c.Event("", "import %s from a %s file", phrase.Count(len(tasks), "task"), d.Format))
		res.PlanID, res.Title, res.State = p.ID, p.Title, p.State()
		return p.Replace(tasks, nil)
	})
	if err != nil {
		return res, err
	}
	reportRevision(c, &res)
	return res, nil
}

// alignImport finds the tasks that an earlier import of the file made. Where the file states every id, or shares ids
// with tasks from elsewhere, it goes by id: clashes has decided that those are the same work, or are to be overwritten.
func alignImport(c *ops.Call, p *state.Plan, d *Document, force bool) (*alignment, *Document, error) {
	a, err := newAlignment(c, p, d, func(t *plan.Task) bool {
		return len(d.Tasks) > 0 && t.Origin == d.origin() && prefixOf(t) == prefixOf(&d.Tasks[0])
	})
	if err != nil {
		return nil, nil, err
	}
	pairs := a.matchByID()
	fromElsewhere := func(pair plan.Pair) bool { return a.stored[pair.Stored].Origin == "" }
	numbersSteps := slices.ContainsFunc(a.steps, func(t plan.Task) bool { return !t.Anchored })
	if numbersSteps && !slices.ContainsFunc(pairs, fromElsewhere) {
		pairs, err = a.match(force)
		if err != nil {
			return nil, nil, err
		}
	}
	aligned, err := a.apply(pairs)
	return a, aligned, err
}

// prefixOf returns the --prefix that a task was imported with.
func prefixOf(t *plan.Task) string {
	prefix, found := strings.CutSuffix(t.ID, plan.MapID(t.SourceID))
	if t.SourceID == "" || !found {
		return ""
	}
	return prefix
}

// placeAmong gives imported tasks their order, after the stored ones unless they replace one, and returns all.
func placeAmong(stored, imported []plan.Task) []plan.Task {
	last := 0
	at := make(map[string]int, len(stored))
	for i, t := range stored {
		last = max(last, t.Order)
		at[t.ID] = i
	}
	for i := range imported {
		t := &imported[i]
		if old, replaces := at[t.ID]; replaces {
			t.Order = stored[old].Order
			stored[old] = *t
		} else {
			last++
			t.Order = last
			stored = append(stored, *t)
		}
	}
	return stored
}

func (d *Document) addPrefix(prefix string) error {
	if prefix == "" {
		return nil
	}
	for i := range d.Tasks {
		t := &d.Tasks[i]
		if t.SourceID == "" {
			t.SourceID = t.ID
		}
		t.ID = prefix + t.ID
		if t.Parent != "" {
			t.Parent = prefix + t.Parent
		}
		for j := range t.DependsOn {
			t.DependsOn[j] = prefix + t.DependsOn[j]
		}
		if err := ops.CheckID(t.ID); err != nil {
			return err
		}
	}
	return nil
}

// clashes returns the ids that the file shares with stored tasks which are other work. Many tools number every file
// from 1, so a shared id proves nothing. Tasks from another file are taken for the same work if most titles agree.
// Files outside the repository are known only by their names, so one name does not prove it either if no title does.
func (d *Document) clashes(stored []plan.Task) (ids []string) {
	const plausibleRetitling = 4
	var retitled []string
	titles := make(map[string]string, len(d.Tasks))
	hasTitle := make(map[string]bool, len(d.Tasks))
	for _, t := range d.Tasks {
		titles[t.ID] = t.Title
		hasTitle[t.Title] = true
	}
	agreeing := 0
	for _, t := range stored {
		switch title, shared := titles[t.ID]; {
		case !shared:
		case strings.EqualFold(title, t.Title), t.Origin == d.origin() && hasTitle[t.Title]:
			agreeing++
		case t.Origin != d.origin():
			ids = append(ids, t.ID)
		default:
			retitled = append(retitled, t.ID)
		}
	}
	if agreeing == 0 && len(retitled) > plausibleRetitling {
		return append(ids, retitled...)
	}
	if len(ids) <= agreeing {
		return nil
	}
	return ids
}
