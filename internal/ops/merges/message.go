package merges

import (
	"cmp"
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/phrase"
	"lodestar/internal/workspace"
	"lodestar/merge"
)

// writeMessage writes the message for the plan's squash: the one asked for, or its title, purpose and steps. The
// deferrals follow either.
func (m *merging) writeMessage() error {
	text, err := m.messageText()
	m.message = m.withTrailers(text + plans.DescribeDeferrals(m.res.Deferred))
	return err
}

// messageText returns the message without its deferrals and trailers.
func (m *merging) messageText() (string, error) {
	commits, err := m.commitsByTask()
	if err != nil {
		return "", err
	}
	steps := ops.DescribeSteps(&m.plan, m.purpose, m.tasks, commits)
	return cmp.Or(phrase.PlainText(m.req.Message), phrase.PlainText(steps)), nil
}

// withTrailers adds the trailers that name the plan, its agents and the paths that were allowed.
func (m *merging) withTrailers(text string) string {
	var agents []string
	for _, t := range m.tasks {
		if t.Progress.Done != nil {
			agents = append(agents, t.Progress.Done.By)
		}
	}
	trailers := append([]string{"Lodestar-Plan: " + m.plan.ID}, workspace.AgentTrailers(agents...)...)
	return workspace.WithTrailers(text, trailers...) + workspace.AllowedTrailers(workspace.AllowedIn(m.tasks, m.allow))
}

// commitsByTask returns the commits whose subjects say what each task did. Where its landing only repeats its title,
// those are the commits of its own branch.
func (m *merging) commitsByTask() (map[string][]workspace.Commit, error) {
	tip, err := m.Workspace().TipOfWork(&m.plan)
	if err != nil {
		return nil, err
	}
	commits, err := m.planCommits(tip)
	if err != nil {
		return nil, err
	}
	byTask := map[string][]workspace.Commit{}
	for _, commit := range commits {
		byTask[commit.Task] = append(byTask[commit.Task], commit.Commit)
	}
	for _, t := range lists.UpTo(m.tasks, ops.MostInMessage) {
		if t.Progress.LandingCommit() == "" || len(ops.OtherSubjects(t.Title, byTask[t.ID])) > 0 {
			continue
		}
		byTask[t.ID], err = m.Workspace().CommitsLanded(m.Ctx, &t.Progress)
		if err != nil {
			return nil, err
		}
	}
	return byTask, nil
}

// previewMessages reports the squash's message, or the subjects of the commits that take its place.
func (m *merging) previewMessages(candidate merge.Candidate) error {
	steps, err := m.divide(m.Ctx, candidate)
	if err != nil {
		return err
	}
	if len(steps) == 0 || candidate.Empty {
		m.res.Message = m.message
		return nil
	}
	for _, step := range steps {
		subject, _, _ := strings.Cut(step.Message, "\n")
		m.res.Subjects = append(m.res.Subjects, subject)
	}
	return nil
}
