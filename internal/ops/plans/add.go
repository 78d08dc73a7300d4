package plans

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/plan/format"
)

// SlugLength is the most bytes of a title that go into an id.
const SlugLength = 48

// PlanAddRequest stores a plan from a file.
type PlanAddRequest struct {
	PlanFile
	ID string `json:"id,omitempty" jsonschema:"the plan's id; by default made from the file's name"`

	Start bool `json:"start,omitempty" jsonschema:"also validate and start the plan, and set Lodestar up if need be"`
	Yes   bool `json:"yes,omitempty" jsonschema:"with --start, ask nothing, and adopt the proposed checks and set-up command"`
}

// PlanAddResult is a stored file. Only starting it fills the fields after Revision.
type PlanAddResult struct {
	Revision
	// Initialised is true if Lodestar had to be set up first.
	Initialised bool `json:"initialised,omitempty"`
	// Proposed lists commands that the settings lacked, and Adopted says whether they have them now.
	Proposed []ProposedCommand `json:"proposed,omitempty"`
	Adopted  bool              `json:"adopted,omitempty"`
	Branch   string            `json:"branch,omitempty"`
	Worktree string            `json:"worktree,omitempty"`
	// Commit is the squash, if the plan was merged before.
	Commit string `json:"commit,omitempty"`
}

// PlanAdd stores a file as a draft plan.
var PlanAdd = ops.Op[PlanAddRequest, PlanAddResult]{Info: ops.Info{
	Name: "plan.add", Effect: ops.Destroys, Summary: "Store a plan's file as a draft",
	Explain: `Reads ordinary Markdown, with phases, numbered headings, lists or checkboxes, and says what it took for the tasks.
In the fullest form, steps are headings such as "#### Step 2: Title {#step-2}", with "**Depends on:** #step-1"
and checkboxes under **Tasks:**, **Tests:** and **Checkpoint:**.
It also reads the plans of Kiro, OpenSpec, superpowers, Cursor, spec-kit and Task Master, Ralph's prd.json,
Backlog.md files and folders, beads exports and spec.yaml.
A draft is stored even with errors, which "plan validate" then refuses. Adding the same file again updates the plan.
With --start it also does init, plan validate and plan start, and a file with errors stores nothing. On a terminal it first asks.`,
}, Func: runPlanAdd}

func runPlanAdd(c *ops.Call, req PlanAddRequest) (res PlanAddResult, err error) {
	if req.Start {
		return addAndStart(c, req)
	}
	if req.Yes {
		return res, ops.Refuse(ops.Usage, "--yes answers the question of --start, and means nothing without it")
	}
	if err := c.Identify(); err != nil {
		return res, err
	}
	d, err := ReadDocument(c, req.PlanFile)
	if err != nil {
		return res, err
	}
	res.Revision, err = addDocument(c, cmp.Or(req.ID, d.planID()), d)
	return res, err
}

func addAndStart(c *ops.Call, req PlanAddRequest) (PlanAddResult, error) {
	res, err := prepare(c, req)
	if err != nil || res.State == plan.Merged {
		return res, err
	}
	started, err := runPlanStart(c.Named("plan.start"), ops.PlanRequest{Plan: res.PlanID})
	res.State, res.Branch, res.Worktree = started.State, started.Branch, started.Worktree
	return res, err
}

// addDocument stores a file as a new draft, or updates the plan with this id if that came from the file.
func addDocument(c *ops.Call, id string, d *Document) (res Revision, err error) {
	if err := c.Identify(); err != nil {
		return res, err
	}
	err = CreatePlan(c, id, cmp.Or(d.Title, id), func(p *state.Plan) (err error) {
		p.Describe(c.Event("", "add %s with %s", id, phrase.Count(len(d.Tasks), "task")))
		res, err = revisePlan(c, p, d, false)
		res.Created = true
		return err
	})
	if exists, ok := errors.AsType[*state.ExistsError](err); ok && exists.Kind == "plan" {
		res, err = addAgain(c, id, d, exists)
	}
	if err != nil {
		return res, err
	}
	reportRevision(c, &res)
	return res, nil
}

// addAgain updates the plan that already has the id, if it came from the same file.
func addAgain(c *ops.Call, id string, d *Document, exists *state.ExistsError) (res Revision, err error) {
	err = c.State.UpdatePlan(c.Ctx, exists.ID, func(p *state.Plan) (err error) {
		if p.ID != id || !d.isSourceOf(p) {
			return ops.Refuse(ops.AlreadyExists,
				"%v, and is %s: choose another id with --id, or replace its document with plan update",
				exists, p.State()).Try(c.Command("plan.show", p.ID))
		}
		p.Describe(c.Event("", "update %s", id))
		res, err = revisePlan(c, p, d, false)
		return err
	})
	return res, err
}

// isSourceOf reports whether d is the file that an open plan came from.
func (d *Document) isSourceOf(p *state.Plan) bool {
	if p.Source == nil || p.CanEdit() != nil {
		return false
	}
	if !d.Format.SameKind(format.Name(p.Source.Format)) || p.Source.Tag != d.source.Tag {
		return false
	}
	stored, err := p.Document()
	if err != nil {
		return false // plan update, which the refusal names, replaces a document that cannot be read
	}
	samePath := d.source.Path != "" && p.Source.Path == d.source.Path
	return samePath || slices.Equal(stored, d.data)
}

// planID makes an id from the file's name or, where that says nothing, from its title.
func (d *Document) planID() string {
	stem := strings.TrimSuffix(path.Base(d.source.Path), path.Ext(d.source.Path))
	stem = plan.Slug(strings.TrimPrefix(stem, string(format.Tugplan)+"-"), plan.MaxIDBytes/2)
	if stem == "" || slices.Contains([]string{"tasks", "spec", "issues", "prd", plan.BacklogID}, stem) {
		stem = cmp.Or(plan.Slug(d.Title, SlugLength), stem, "plan")
	}
	if tag := plan.Slug(d.source.Tag, SlugLength); tag != "" && !strings.HasSuffix(stem, tag) {
		stem += "-" + tag
	}
	return stem
}
