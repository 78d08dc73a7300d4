package merge

import "context"

// Step is one of the commits into which a merge is divided.
type Step struct {
	// Tree is what the commit holds. That of the last step is not read: it is always the result of the merge.
	Tree string
	// Message is kept as Request.Message is.
	Message string
}

// commitSteps makes the commits of a candidate, each on top of the one before, and returns the last with its tree.
func (c committer) commitSteps(
	ctx context.Context, req Request, candidate Candidate, parents []string,
) (commit, tree string, err error) {
	var steps []Step
	if req.Divide != nil && !req.KeepHistory {
		steps, err = req.Divide(ctx, candidate)
		if err != nil {
			return "", "", err
		}
	}
	if len(steps) == 0 {
		steps = []Step{{Message: req.Message}}
	}
	last := len(steps) - 1
	for _, step := range steps[:last] {
		commit, _, err = c.commit(ctx, step.Tree, parents, step.Message)
		if err != nil {
			return "", "", err
		}
		parents = []string{commit}
	}
	return c.commit(ctx, candidate.Tree, parents, steps[last].Message)
}
