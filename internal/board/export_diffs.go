package board

import (
	"context"

	"lodestar/internal/lists"
	"lodestar/internal/ops/report"
	"lodestar/plan"
)

// The bounds on an export's diffs. Each diff costs a few runs of git, and every byte is in the one file.
const (
	mostExportedDiffs = 300
	mostExportedBytes = 8 << 20
	longestExported   = 256 << 10
	mostExportedFiles = 1000
)

// diffBudget is what an export may still spend on diffs.
type diffBudget struct{ diffs, bytes int }

// read returns the diffs of a plan, under "", and of its tasks that have been worked on, as far as the budget goes.
func (b *diffBudget) read(ctx context.Context, o *report.Observer, view report.PlanView) map[string]change {
	diffs := map[string]change{}
	for _, id := range withWork(view) {
		if b.diffs == 0 || b.bytes <= 0 {
			break
		}
		diff := readChange(ctx, o, subject{view.ID, id}, min(longestExported, b.bytes))
		diff.MoreFiles += max(0, len(diff.Files)-mostExportedFiles)
		diff.Files = lists.UpTo(diff.Files, mostExportedFiles)
		b.diffs--
		b.bytes -= len(diff.Patch)
		diffs[id] = diff
	}
	return diffs
}

// withWork lists what may have a diff: the plan as "", then its tasks that are not verified, then those that are.
func withWork(view report.PlanView) []string {
	var open, verified []string
	if view.ID != plan.BacklogID {
		open = append(open, "")
	}
	for _, t := range view.Tasks {
		switch {
		case t.Status == plan.Verified:
			verified = append(verified, t.ID)
		case t.Status == plan.Claimed, t.Status == plan.Done, t.Held:
			open = append(open, t.ID)
		}
	}
	return append(open, verified...)
}
