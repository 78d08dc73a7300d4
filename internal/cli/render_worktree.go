package cli

import (
	"strings"

	"lodestar/internal/ops/admin"
	"lodestar/internal/ops/plans"
	"lodestar/internal/phrase"
)

func renderWorktreeList(p *printer, r *admin.WorktreeListResult) {
	if len(r.Worktrees) == 0 {
		p.line("No worktrees")
	}
	var rows [][]cell
	for _, w := range r.Worktrees {
		notes := []string{strings.ReplaceAll(string(w.State), "_", " ")}
		for i, applies := range []bool{w.Dirty, w.Missing, w.Locked} {
			if applies {
				notes = append(notes, []string{"uncommitted changes", "missing", "locked"}[i])
			}
		}
		rows = append(rows, []cell{
			{text: w.Branch},
			{text: strings.Join(notes, ", ")},
			{text: strings.Join(w.Owners, ", "), style: cyan},
			{text: w.Path, style: dim},
		})
	}
	p.table("", rows)
	p.more(len(r.Worktrees), r.Total, r.Cursor)
}

func renderWorktreePath(p *printer, r *admin.WorktreePathResult) { p.raw(r.Path + "\n") }

func renderWorktreePrune(p *printer, r *admin.WorktreePruneResult) {
	if len(r.Cleanup) == 0 {
		p.line("Nothing to remove")
	}
	for _, cleanup := range r.Cleanup {
		if why := cleanup.Why(); why != "" && !r.DryRun {
			p.line("Kept %s: %s", cleanup.Branch, why)
		}
		renderCleanup(p, cleanup, r.DryRun)
	}
}

func renderPlanRefresh(p *printer, r *plans.PlanRefreshResult) {
	if r.Already {
		p.line("Plan %s already has %s at %s", r.PlanID, r.Target, phrase.Short(r.Base))
	} else {
		p.line("Brought %s at %s into %s (%s)", r.Target, phrase.Short(r.Base), r.PlanID, phrase.Short(r.Commit))
	}
}
