package merges

import (
	"context"
	"slices"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/merge"
	"lodestar/plan"
)

// planCommits returns the commits that the plan has put on its branch up to tip.
func (m *merging) planCommits(tip string) (commits []workspace.WorkCommit, err error) {
	err = m.State.ViewPlan(m.plan.ID, func(p *state.Plan) (err error) {
		commits, err = m.Workspace().PlanCommits(m.Ctx, p, tip)
		return err
	})
	return commits, err
}

// divide returns the commits that --no-squash makes of a candidate. Without that flag it returns none.
func (m *merging) divide(_ context.Context, candidate merge.Candidate) ([]merge.Step, error) {
	if !m.req.NoSquash {
		return nil, nil
	}
	commits, err := m.planCommits(candidate.Source)
	if err != nil {
		return nil, err
	}
	result, err := m.toAdmit(candidate.Old, candidate.Source, candidate.Tree)
	if err != nil {
		return nil, err
	}
	result.Began = "" // only the last tree has to hold all that the others did
	parts, leftOut, err := m.Workspace().SplitByTask(m.Ctx, commits, result)
	if err != nil {
		return nil, err
	}
	if len(leftOut) > 0 {
		m.Warn("left out of every commit, since the plan adds and then deletes them: %s; --allow PATH keeps one",
			phrase.Few(leftOut))
	}
	var steps []merge.Step
	for _, part := range parts {
		steps = append(steps, merge.Step{Tree: part.Tree, Message: m.stepMessage(part)})
	}
	return steps, nil
}

// stepMessage returns the message of the one commit that stands for a task's, or for a run of commits of no task.
func (m *merging) stepMessage(step workspace.TaskStep) string {
	// Without this trailer the commit can be the very one that is on the plan's branch. Git would then not merge its
	// work again after a revert.
	branch := "Lodestar-Branch: " + m.plan.Branch() + "\n"
	i := slices.IndexFunc(m.tasks, func(t plan.Task) bool { return t.ID == step.Task })
	if i < 0 {
		text := joinMessages(step.Commits[0].Text(), step.Commits)
		return workspace.WithTrailers(text, "Lodestar-Plan: "+m.plan.ID) + workspace.AllowedTrailers(m.allow) + branch
	}
	t := &m.tasks[i]
	var stated string
	for _, commit := range step.Commits {
		if len(step.Commits) == 1 || commit.Trailers().Task != "" {
			stated = commit.Text()
		}
	}
	text := joinMessages(workspace.TaskText(t, stated), step.Commits)
	text += plans.DescribeDeferrals(plans.ShortfallOf(m.tasks[i : i+1]).Deferred)
	message := workspace.TaskMessage(m.plan.ID, t, workspace.HolderOf(&t.Progress), text)
	return message + workspace.AllowedTrailers(workspace.AllowedIn(m.tasks[i:i+1], m.allow)) + branch
}

// joinMessages follows a text with the subjects of those commits that say something else.
func joinMessages(text string, commits []workspace.Commit) string {
	subject, _, _ := strings.Cut(text, "\n")
	others := ops.OtherSubjects(subject, commits)
	if len(others) == 0 {
		return text
	}
	return text + "\n\n* " + strings.Join(others, "\n* ")
}

// keepChoicesOf makes a merge that is made again like the interrupted one: with its message, or with a commit for each
// task.
func (m *merging) keepChoicesOf(move *plan.Move) error {
	if move == nil || move.New == move.Old || m.req.Message != "" {
		return nil
	}
	commit, err := m.Workspace().ReadCommit(m.Ctx, move.New)
	if ops.IsError[*workspace.MissingCommitError](err) {
		return nil // no ref has kept it
	}
	if err != nil {
		return err
	}
	if commit.Trailers().Task != "" || !slices.Contains(commit.Parents, move.Old) {
		m.req.NoSquash = true
	} else {
		m.message = commit.Message
	}
	return nil
}

// revertCommand returns the git command that undoes a merge which is on the target.
func (m *merging) revertCommand(move *plan.Move) (string, error) {
	commit, err := m.Workspace().ReadCommit(m.Ctx, move.New)
	if err != nil || slices.Contains(commit.Parents, move.Old) {
		return "git revert " + phrase.Short(move.New), err
	}
	return "git revert " + phrase.Short(move.Old) + ".." + phrase.Short(move.New), nil
}
