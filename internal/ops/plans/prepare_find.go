package plans

import (
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/plan/format"
)

// filePlan is the plan that a file stands for.
type filePlan struct {
	id string
	// life is zero for a plan that is not stored yet.
	life plan.Life
	// edited is set if the file differs from the stored document.
	edited bool
}

func (f filePlan) isNew() bool { return f.life.State == "" }

func (f filePlan) isStarted() bool {
	return !f.isNew() && f.life.State != plan.Draft && f.life.State != plan.Validated
}

// findFilePlan returns the open plan that came from a file, or else the merged one that did all of its steps, or else
// a new one. People reuse a name such as PLAN.md, so a new plan gets a free id. An id that was asked for limits the
// search to that plan.
func findFilePlan(c *ops.Call, d *Document, asked string) (filePlan, error) {
	refs, err := c.State.PlanRefs()
	if err != nil {
		return filePlan{}, err
	}
	var open, merged []filePlan
	var repeats error
	taken := map[string]bool{}
	for _, ref := range refs {
		taken[strings.ToLower(ref.ID)] = true
		if asked != "" && ref.ID != asked {
			continue
		}
		err := c.State.ViewPlan(ref.ID, func(p *state.Plan) error {
			if p.Source == nil || !sameSource(*p.Source, d.source) {
				return nil
			}
			stored, err := p.Document()
			if err != nil {
				return err
			}
			found := filePlan{id: p.ID, life: p.Life, edited: !slices.Equal(stored, d.data)}
			if p.Life.State == plan.Abandoned || d.source.Path == "" && found.edited && asked == "" {
				return nil
			}
			if p.Life.State != plan.Merged {
				open = append(open, found)
				return nil
			}
			done, fresh := d.compareSteps(p)
			if !found.edited || len(fresh) == 0 {
				merged = append(merged, found)
			} else if len(done) > 0 && (d.Title == p.Title || d.Title == "") {
				repeats = refuseRepeats(c, d, p.ID, done)
			}
			return nil
		})
		if err != nil {
			return filePlan{}, err
		}
	}
	switch {
	case len(open) > 1:
		return filePlan{}, ops.Refuse(ops.InvalidInput, "plans %s and %s both came from %s: name one by its id",
			open[0].id, open[1].id, d.name).Try(c.Command("plan.list"))
	case len(open) == 1:
		return open[0], nil
	case len(merged) > 0:
		return merged[0], nil
	case repeats != nil:
		return filePlan{}, repeats
	case asked != "":
		return filePlan{id: asked}, nil
	}
	id := d.planID()
	for n := 2; taken[id]; n++ {
		id = fmt.Sprintf("%s-%d", d.planID(), n)
	}
	return filePlan{id: id}, nil
}

// sameSource reports whether two sources are one file. A Backlog.md folder can also be named by its tasks folder.
func sameSource(a, b plan.Source) bool {
	if a.Format == b.Format && format.Name(a.Format) == format.BacklogMD {
		return strings.TrimSuffix(a.Path, "/tasks") == strings.TrimSuffix(b.Path, "/tasks")
	}
	return a.Path == b.Path && a.Tag == b.Tag
}

// compareSteps returns the titles of the file's open steps that a plan has, and of those that it lacks.
func (d *Document) compareSteps(p *state.Plan) (known, fresh []string) {
	titles := map[string]bool{}
	for _, n := range p.Nodes() {
		titles[n.Title] = true
	}
	for _, t := range d.stepsInUnit(p.Source.Unit) {
		switch {
		case t.Progress.Status.Closed():
		case titles[t.Title]:
			known = append(known, t.Title)
		default:
			fresh = append(fresh, t.Title)
		}
	}
	return known, fresh
}

// stepsInUnit returns the file's steps in the unit that an earlier plan was read with, so that the two can be compared.
// A file that has no such unit keeps its own steps.
func (d *Document) stepsInUnit(unit string) []plan.Task {
	if !slices.Contains(d.Reading.OtherUnits, unit) {
		return d.Tasks
	}
	reread, err := parse(d.data, format.Options{Format: d.Format, Unit: unit})
	if err != nil {
		return d.Tasks
	}
	return reread.Tasks
}

// refuseRepeats keeps workers from being paid for steps that are merged already.
func refuseRepeats(c *ops.Call, d *Document, id string, titles []string) error {
	const message = "%s has new steps beside those that were merged with plan %s (%s): " +
		"remove the merged ones or mark them done, and the rest becomes a new plan"
	return ops.Refuse(ops.AlreadyMerged, message, d.name, id, phrase.Few(titles)).Try(c.Command("plan.show", id))
}
