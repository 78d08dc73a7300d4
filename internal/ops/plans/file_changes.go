package plans

import (
	"bytes"
	"path/filepath"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/plan/format"
)

// WarnOfNewSteps warns if the plan's file has gained steps that were never applied to the plan. A file that is gone, or
// that now holds another plan, is no matter.
func WarnOfNewSteps(c *ops.Call, p *state.Plan) {
	if p.Source == nil || p.Source.Path == "" || c.Workspace().MainDir() == "" {
		return
	}
	path := filepath.Join(c.Workspace().MainDir(), filepath.FromSlash(p.Source.Path))
	data, err := readFileOrFolder(c, path)
	if err != nil {
		return
	}
	stored, err := p.Document()
	if err != nil || bytes.Equal(data, stored) {
		return
	}
	parsed, err := parse(data, optionsOf(p.Source))
	if err != nil {
		return
	}
	edited := Document{Document: parsed, data: data}
	known, fresh := edited.compareSteps(p)
	if len(fresh) > 0 && (len(known) > 0 || edited.Title == p.Title) {
		c.Warn("%s has steps that plan %s lacks (%s); before the merge, this adds them: %s",
			p.Source.Path, p.ID, phrase.Few(fresh), c.Command("plan.update", p.ID, path).Cmd)
	}
}

// WarnOfSuccessor tells someone who names a merged plan that its file has since become another plan.
func WarnOfSuccessor(c *ops.Call, p *plan.Plan) error {
	if p.Life.State != plan.Merged || p.Source == nil || p.Source.Path == "" {
		return nil
	}
	return c.EachOpenPlan(func(open *state.Plan) error {
		if open.Source != nil && sameSource(*open.Source, *p.Source) {
			c.Warn("%s is an earlier plan from %s; the open one is %s", p.ID, p.Source.Path, open.ID)
		}
		return nil
	})
}

// optionsOf returns the options with which a plan's file was read.
func optionsOf(source *plan.Source) format.Options {
	return format.Options{
		Format: format.Name(source.Format), Sequential: source.Sequential, Tag: source.Tag, Unit: source.Unit,
	}
}
