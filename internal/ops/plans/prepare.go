package plans

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/plan"
)

// PrepareRequest is what lodestar run was given in place of a plan.
type PrepareRequest struct {
	// File may also be a plan's id, or name the backlog or one of its tasks.
	File string
	Yes  bool
}

// Prepare makes a validated plan of a file, in a repository that need not be set up. For a name that stands for no
// file, it changes nothing, and the result has no PlanID. It is the first part of lodestar run, and no command.
var Prepare = ops.Op[PrepareRequest, PlanAddResult]{
	Info: ops.Info{Name: "run", Effect: ops.Destroys},
	Func: runPrepare,
}

func runPrepare(c *ops.Call, req PrepareRequest) (PlanAddResult, error) {
	if req.File == plan.BacklogID {
		return PlanAddResult{}, pointToBacklogFolder(c)
	}
	isFile, err := namesFile(c, req.File)
	if err != nil || !isFile {
		return PlanAddResult{}, err
	}
	return prepare(c, PlanAddRequest{PlanFile: PlanFile{File: req.File}, Yes: req.Yes})
}

// pointToBacklogFolder tells someone who names the backlog beside a Backlog.md folder how to name the folder.
func pointToBacklogFolder(c *ops.Call) error {
	const message = "backlog names Lodestar's own backlog; the Backlog.md folder is written ./backlog"
	info, err := os.Stat(c.Env.Path(filepath.Join(plan.BacklogID, "tasks")))
	hasFolder := err == nil && info.IsDir()
	if !hasFolder {
		return nil
	}
	_, err = c.OpenOrAdopt()
	if errors.Is(err, state.ErrNotInitialized) {
		return ops.Refuse(ops.NotInitialized, "lodestar is not set up in this repository, and %s", message)
	}
	c.Warn(message)
	return err
}

// namesFile reports whether a name stands for a file. A plan's id wins over a file of that name.
func namesFile(c *ops.Call, name string) (bool, error) {
	_, err := os.Stat(c.Env.Path(name))
	exists := err == nil
	looksLikeFile := slices.Contains([]string{".md", ".json", ".jsonl", ".yaml", ".yml"}, filepath.Ext(name))
	if !exists && !looksLikeFile {
		return false, nil
	}
	err = c.OpenRepository()
	if err != nil {
		return false, err
	}
	err = c.State.ViewPlan(name, func(*state.Plan) error { return nil })
	if errors.Is(err, state.ErrNotInitialized) || ops.IsError[*state.NotFoundError](err) {
		return true, nil
	}
	return false, err
}

// prepare takes a file as far as a validated plan. It stores nothing before the file is known to be sound, and a
// person who is there has agreed.
func prepare(c *ops.Call, req PlanAddRequest) (res PlanAddResult, err error) {
	if err := c.OpenRepository(); err != nil {
		return res, err
	}
	d, err := ReadDocument(c, req.PlanFile)
	if err != nil {
		return res, err
	}
	if err := InvalidPlan(d.name, diagnose(d.Document, d.Tasks)); err != nil {
		return res, err
	}
	config, found, err := lookUp(c, d, req.ID)
	if err != nil {
		return res, err
	}
	res.Initialised = config == nil
	var proposed proposal
	if found.life.State != plan.Merged {
		proposed = propose(c, cmp.Or(config, &settings.Settings{}))
	}
	res.Proposed = proposed.commands()
	// Trusting a command is for a person, and so not for the caller of a server.
	agreed := req.Yes && !c.Env.Served
	if !req.Yes && c.Env.Confirm != nil && !found.isStarted() {
		agreed = c.Env.Confirm(fmt.Sprintf("Start this plan, under the name %q?", found.id), preview(d, res.Proposed))
		if !agreed {
			return res, ops.Refuse(ops.Held, "%s was not started, and nothing was stored", d.name)
		}
	}
	if res.Initialised {
		if err := c.Initialise(); err != nil {
			return res, err
		}
	}
	res.Revision, err = storeFile(c, req.PlanFile, d, found)
	if err != nil {
		return res, err
	}
	res.Commit = found.life.Commit
	res.Adopted = agreed && len(res.Proposed) > 0
	if res.Adopted {
		if err := proposed.adopt(c); err != nil {
			return res, err
		}
	} else if len(res.Proposed) > 0 {
		proposed.warnNotAdopted(c)
	}
	if res.State == plan.Draft {
		request := PlanValidateRequest{PlanRequest: ops.PlanRequest{Plan: found.id}}
		validated, err := RunPlanValidate(c.Named("plan.validate"), request)
		if err != nil {
			return res, err
		}
		res.State = validated.State
	}
	c.Next = nil // the steps above suggest each other
	return res, nil
}

// lookUp returns the settings, which are nil where Lodestar is not set up, and the plan that the file stands for.
func lookUp(c *ops.Call, d *Document, id string) (*settings.Settings, filePlan, error) {
	_, err := c.OpenOrAdopt()
	if errors.Is(err, state.ErrNotInitialized) {
		id = cmp.Or(id, d.planID())
		return nil, filePlan{id: id}, ops.CheckID(id)
	}
	if err != nil {
		return nil, filePlan{}, err
	}
	if err := c.CatchUp(); err != nil {
		return nil, filePlan{}, err
	}
	config, err := c.Open()
	if err != nil {
		return nil, filePlan{}, err
	}
	found, err := findFilePlan(c, d, id)
	return config, found, err
}

// storeFile adds or updates the file's plan. A file that was not edited undoes no change made with a command.
func storeFile(c *ops.Call, file PlanFile, d *Document, found filePlan) (res Revision, err error) {
	if found.isNew() {
		return addDocument(c.Named("plan.add"), found.id, d)
	}
	editable := found.life.State != plan.Merged && found.life.State != plan.Merging
	if editable && (found.edited || !found.isStarted()) {
		file.Content = string(d.data) // standard input cannot be read twice
		request := PlanUpdateRequest{PlanRequest: ops.PlanRequest{Plan: found.id}, PlanFile: file}
		return RunPlanUpdate(c.Named("plan.update"), request)
	}
	if found.edited && found.life.State == plan.Merging {
		c.Warn("plan %s is being merged, so the edits to %s were not taken up", found.id, d.name)
	}
	res = Revision{
		PlanID: found.id, Format: d.Format, Understood: d.Reading, Tasks: len(d.Tasks),
		Diagnostics: []plan.Diagnostic{},
		Added:       []string{}, Changed: []TaskChange{}, Removed: []string{}, Skipped: []string{},
	}
	err = c.State.ViewPlan(found.id, func(p *state.Plan) error {
		res.Title, res.State = p.Title, p.State()
		return nil
	})
	return res, err
}

// preview lists what a person is asked to agree to.
func preview(d *Document, proposed []ProposedCommand) []string {
	const mostWarnings = 10
	count := phrase.Count(len(d.Tasks), "task")
	lines := []string{fmt.Sprintf("%s: %s, one for each %s", cmp.Or(d.Title, d.name), count, d.Reading.Unit)}
	lines = append(lines, DescribeSteps(d.firstSteps(), len(d.Tasks))...)
	if len(d.Reading.Context) > 0 {
		lines = append(lines, "Left as context: "+phrase.Few(d.Reading.Context))
	}
	if others := d.Reading.OtherUnits; len(others) > 0 {
		lines = append(lines, "For other tasks, use plan add --start --unit with: "+strings.Join(others, ", "))
	}
	for _, diagnostic := range lists.UpTo(d.Diagnostics, mostWarnings) {
		lines = append(lines, fmt.Sprintf("%s: %v", diagnostic.Severity, diagnostic))
	}
	if len(proposed) > 0 {
		lines = append(lines, "Commands to store in the settings, and to trust in this clone:")
	}
	for _, command := range proposed {
		lines = append(lines, "  "+command.Purpose+": "+command.Run)
	}
	return lines
}
