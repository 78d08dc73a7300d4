package workspace

import (
	"context"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/lists"
	"lodestar/plan"
)

// NotArrived returns those of some merged plans whose merge has reached none of the tips. It starts one process if
// every squash is in their history, as is usual, however many plans there are.
func (w *Workspace) NotArrived(ctx context.Context, merged []*plan.Plan, tips []string) ([]*plan.Plan, error) {
	var squashes []string
	for _, p := range merged {
		squashes = append(squashes, p.Life.Commit)
	}
	outside, err := w.outsideHistory(ctx, squashes, tips)
	if err != nil {
		return nil, err
	}
	var missing []*plan.Plan
	for _, p := range merged {
		if !outside[p.Life.Commit] {
			continue
		}
		arrived, err := w.HasWorkAtAny(ctx, p, tips)
		if err != nil {
			return nil, err
		}
		if !arrived {
			missing = append(missing, p)
		}
	}
	return missing, nil
}

// outsideHistory returns a set that has those of the commits which are in the history of none of the tips.
func (w *Workspace) outsideHistory(ctx context.Context, commits, tips []string) (map[string]bool, error) {
	outside := map[string]bool{}
	var request strings.Builder
	for _, commit := range commits {
		if commit == "" || slices.Contains(tips, commit) {
			continue
		}
		has, err := w.state.Git.Has(gitstore.Hash(commit))
		if err != nil {
			return nil, err
		}
		outside[commit] = !has
		if has {
			request.WriteString(commit + "\n")
		}
	}
	if request.Len() == 0 {
		return outside, nil
	}
	for _, tip := range tips {
		request.WriteString("^" + tip + "\n")
	}
	out, err := w.Git().WithInput(request.String()).Line(ctx, "rev-list", "--stdin")
	for commit := range strings.FieldsSeq(out) {
		outside[commit] = true
	}
	return outside, err
}

// HasWorkAtAny reports whether one of the tips has the work of a merged plan, and has not reverted it. It leaves no
// object in the repository.
func (w *Workspace) HasWorkAtAny(ctx context.Context, p *plan.Plan, tips []string) (bool, error) {
	scratch, remove, err := w.Scratch()
	if err != nil {
		return false, err
	}
	defer remove()
	for _, tip := range lists.Unique(tips) {
		has, err := scratch.HasPlanWork(ctx, p, tip)
		if has || err != nil {
			return has, err
		}
	}
	return false, nil
}

// HasPlanWork is HasMergedWork, also for a squash that was rebased before it was pushed. Only the clone that made
// that has the recorded commit, so the others know its copy by the trailer.
func (w *Workspace) HasPlanWork(ctx context.Context, p *plan.Plan, tip string) (bool, error) {
	has, err := w.HasMergedWork(ctx, &p.Life, tip)
	if has || err != nil || tip == "" {
		return has, err
	}
	original, err := w.IsAncestor(ctx, p.Life.Commit, tip)
	if original || err != nil {
		return false, err
	}
	known := []string{p.Life.FirstBase()}
	if p.Life.Move != nil {
		known = append(known, p.Life.Move.Old)
	}
	copied, err := w.lastSaying(ctx, "^Lodestar-Plan: "+literal(p.ID)+"$", tip, known)
	if copied == "" || err != nil {
		return false, err
	}
	return w.HasMergedWork(ctx, &plan.Life{Commit: copied}, tip)
}

// LastMention returns the newest commit that target has gained over source whose message names a plan as Lodestar's
// own commits do, or "". Forges copy those messages into a squash, and some indent them.
func (w *Workspace) LastMention(ctx context.Context, p *plan.Plan, source, target string) (string, error) {
	return w.lastSaying(ctx, "^ *Lodestar-Plan: "+literal(p.ID)+"[[:space:]]*$", target, []string{source, p.Life.Origin})
}

// lastSaying returns the newest commit of tip with a line that matches, apart from the history of the known ones.
func (w *Workspace) lastSaying(ctx context.Context, pattern, tip string, known []string) (string, error) {
	args := []string{"rev-list", "--max-count=1", "--ignore-missing", "--basic-regexp", "--grep=" + pattern, tip}
	for _, commit := range known {
		if commit != "" {
			args = append(args, "^"+commit)
		}
	}
	return w.Git().Line(ctx, append(args, "--")...)
}

// literal quotes an id for a basic regular expression, in which the dot is the only one of its characters that is
// special.
func literal(id string) string { return strings.ReplaceAll(id, ".", `\.`) }
