package cli

import (
	"cmp"
	"encoding/json"
	"strings"

	"lodestar/internal/ops/admin"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/report"
	"lodestar/internal/phrase"
	"lodestar/plan"
)

func renderInit(p *printer, r *admin.InitResult) {
	switch {
	case r.AdoptedFrom != "":
		p.line("Set up Lodestar in %s, with the state from %s", r.GitDir, r.AdoptedFrom)
	case r.Created:
		p.line("Set up Lodestar in %s", r.GitDir)
	default:
		p.line("Lodestar is already set up in %s", r.GitDir)
	}
	for _, found := range r.Found {
		p.line("Found %s in %s", phrase.Count(found.Tasks, "task"), found.Path)
	}
}

func renderPlanAdd(p *printer, r *plans.PlanAddResult) {
	if r.Initialised {
		p.line("Set up Lodestar in this repository")
	}
	if r.State == plan.Merged {
		p.line("Plan %s was already merged (%s)", r.PlanID, cmp.Or(phrase.Short(r.Commit), "it changed nothing"))
		return
	}
	renderRevision(p, &r.Revision)
	if r.Adopted {
		for _, command := range r.Proposed {
			p.line("Adopted as %s: %s", command.Purpose, command.Run)
		}
	}
	if r.Worktree != "" {
		p.line("Plan %s is %s on %s", r.PlanID, r.State, r.Branch)
		p.line("Worktree: %s", r.Worktree)
	}
}

// renderPlanOrDocument prints the plan's document alone if that was asked for.
func renderPlanOrDocument(p *printer, r *plans.PlanShowResult) {
	if r.Document != "" {
		p.raw(r.Document)
		return
	}
	renderPlanShow(p, r)
}

func renderConfig(p *printer, r *admin.ConfigResult) { p.raw(r.YAML) }

func renderConfigSet(p *printer, r *admin.ConfigResult) {
	if !strings.HasPrefix(r.YAML, "- ") && strings.Count(r.YAML, "\n") <= 1 {
		p.text(r.Key+": ", r.YAML)
		return
	}
	p.line("%s:", r.Key)
	p.text("  ", r.YAML)
}

func renderTrust(p *printer, r *admin.TrustResult) {
	if len(r.Commands) == 0 {
		p.line("The state holds no commands")
	}
	for _, c := range r.Commands {
		if c.Trusted {
			p.line("%s  %s", p.paint(green, "trusted"), c.Source)
		} else {
			p.line("%s  %s, with hash %s", p.paint(yellow, "untrusted"), c.Source, c.Hash)
		}
		p.line("  %s", phrase.Quoted(c.Command))
	}
}

func renderUninstall(p *printer, r *admin.UninstallResult) {
	verb := "Would remove"
	if r.Removed {
		verb = "Removed"
	}
	if len(r.Refs)+len(r.Directories) == 0 {
		p.line("Lodestar has nothing in this repository")
	}
	for _, ref := range r.Refs {
		p.line("%s %s (%s)", verb, ref.Ref, ref.Tip)
	}
	for _, dir := range r.Directories {
		p.line("%s %s", verb, dir)
	}
	for _, branch := range r.KeptBranches {
		p.line("Kept branch %s", branch)
	}
}

// renderJSON prints a result whose only form is JSON.
func renderJSON[Res any](p *printer, r *Res) {
	text, _ := json.MarshalIndent(r, "", "  ") // results hold nothing that JSON cannot
	p.raw(string(text) + "\n")
}

func renderExportSpec(p *printer, r *report.ExportSpecResult) { p.raw(r.Spec) }
