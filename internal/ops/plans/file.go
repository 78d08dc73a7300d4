package plans

import (
	"cmp"
	"fmt"
	"path/filepath"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/plan/format"
)

// PlanFile names a plan's file and says how to read it.
type PlanFile struct {
	File       string `json:"file" cli:"arg" jsonschema:"the plan's file; - is standard input"`
	Content    string `json:"content,omitempty" cli:"-" jsonschema:"the file's text, used instead of reading it"`
	Format     string `json:"format,omitempty" jsonschema:"tugplan, spec-yaml, beads, spec-kit or taskmaster; by default recognised by content"`
	Sequential bool   `json:"sequential,omitempty" jsonschema:"make each step that states no dependency follow the one before"`
	Tag        string `json:"tag,omitempty" jsonschema:"the tag to read from a Task Master file"`
}

// document is a plan's file, read.
type document struct {
	*format.Document
	name   string
	data   []byte
	source plan.Source
}

func ReadDocument(c *ops.Call, req PlanFile) (*document, error) {
	name, err := ops.OneOf("format", req.Format, format.Names()...)
	if err != nil {
		return nil, err
	}
	d := &document{name: req.File, data: []byte(req.Content)}
	if req.Content == "" {
		d.data, err = c.Env.ReadInput(req.File, plan.MaxFileBytes)
		if err != nil {
			return nil, err
		}
	}
	d.Document, err = format.Read(d.data, format.Options{Format: name, Sequential: req.Sequential, Tag: req.Tag})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", req.File, err)
	}
	d.source = plan.Source{Path: sourcePath(c, req.File), Format: string(d.Format), Sequential: req.Sequential, Tag: req.Tag}
	return d, nil
}

// sourcePath names a file in a way that holds in every clone and tells nothing of this machine.
func sourcePath(c *ops.Call, name string) string {
	if name == "-" {
		return ""
	}
	abs, err := filepath.Abs(c.Env.Path(name))
	if err == nil && c.State != nil && c.State.Git.WorkTree() != "" {
		dir, _ := filepath.EvalSymlinks(filepath.Dir(abs))
		top, _ := filepath.EvalSymlinks(c.State.Git.WorkTree())
		if rel, err := filepath.Rel(top, filepath.Join(dir, filepath.Base(abs))); err == nil && filepath.IsLocal(rel) {
			return filepath.ToSlash(rel)
		}
	}
	return filepath.Base(name)
}

// InvalidPlan refuses a plan for the errors among its diagnostics, or returns nil if there is none.
func InvalidPlan(subject string, all []plan.Diagnostic) error {
	errs := plan.Errors(all)
	if len(errs) == 0 {
		return nil
	}
	return ops.Refuse(ops.InvalidPlan, "%s has %s; the first: %v", subject, phrase.Count(len(errs), "error"), errs[0]).With(ops.Details{Diagnostics: all})
}

// warnOf repeats the first diagnostics as warnings.
func warnOf(c *ops.Call, all []plan.Diagnostic) {
	const most = 10
	for _, d := range lists.UpTo(all, most) {
		c.Warn("%v", d)
	}
	if len(all) > most {
		c.Warn("%d more are in the diagnostics, which --json shows", len(all)-most)
	}
}

// PlanLintResult says what a file holds.
type PlanLintResult struct {
	Format         format.Name       `json:"format"`
	Title          string            `json:"title"`
	Tasks          int               `json:"tasks"`
	Dependencies   int               `json:"dependencies"`
	ChecklistItems int               `json:"checklist_items"`
	Diagnostics    []plan.Diagnostic `json:"diagnostics"`
}

// PlanLint checks a file without storing it.
var PlanLint = ops.Op[PlanFile, PlanLintResult]{Info: ops.Info{
	Name: "plan.lint", Effect: ops.Reads, Summary: "Check a plan's file without storing it",
	Explain: `Reads the file and reports errors and warnings, each with its line. It needs no repository.
With an error it exits 2, and the diagnostics are in error.details.`,
}, Func: runPlanLint}

func runPlanLint(c *ops.Call, req PlanFile) (res PlanLintResult, err error) {
	d, err := ReadDocument(c, req)
	if err == nil {
		err = InvalidPlan(cmp.Or(req.File, "the plan"), d.Diagnostics)
	}
	if err != nil {
		return res, err
	}
	res = PlanLintResult{Format: d.Format, Title: d.Title, Tasks: len(d.Tasks), Diagnostics: lists.OrEmpty(d.Diagnostics)}
	for _, t := range d.Tasks {
		res.Dependencies += len(t.DependsOn)
		res.ChecklistItems += len(t.Checklist)
	}
	warnOf(c, d.Diagnostics)
	return res, nil
}

// storedDocument reads the plan's document again. A plan without one gives an empty document.
func storedDocument(p *state.Plan) (*format.Document, error) {
	data, err := p.Document()
	if err != nil || p.Source == nil {
		return &format.Document{}, err
	}
	return format.Read(data, format.Options{Format: format.Name(p.Source.Format), Sequential: p.Source.Sequential, Tag: p.Source.Tag})
}
