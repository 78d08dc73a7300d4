package agents

import (
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/plans"
	"lodestar/internal/phrase"
	"lodestar/internal/prompt/brief"
	"lodestar/internal/prompt/excerpt"
	"lodestar/internal/search"
	"lodestar/internal/state"
	"lodestar/plan"
)

// planSections quotes the plan's purpose and its shared sections, and returns how many of the tokens the latter took.
// t is nil for the plan as a whole.
func planSections(p *state.Plan, t *plan.Task, tokens int) ([]brief.Section, int, error) {
	const purposeTokens = 300
	if p.IsBacklog() || p.Source == nil {
		return nil, 0, nil
	}
	doc, err := plans.StoredDocument(p)
	if err != nil {
		return nil, 0, err
	}
	lineage, err := withAncestors(p, t)
	if err != nil {
		return nil, 0, err
	}
	chosen := excerpt.Choose(doc.Sections, lineage, tokens)
	purpose := search.Shorten(doc.Purpose, purposeTokens)
	if strings.Contains(phrase.OneLine(chosen.Text), phrase.OneLine(purpose)) {
		purpose = ""
	}
	rest := "The whole plan is printed by: " + ops.CmdIn("", "plan.show", p.ID, "--document").Cmd
	if len(chosen.LeftOut) > 0 {
		rest = "Not quoted in full: " + phrase.Few(chosen.LeftOut) + ".\n" + rest
	}
	if t != nil && p.Source.Path != "" {
		rest += "\nProgress is not recorded in " + p.Source.Path + ", so do not mark steps as done there."
	}
	sections := []brief.Section{
		{Heading: "Purpose of the plan", Body: purpose},
		{Heading: "From the plan", Body: paragraphs(chosen.Text, rest)},
	}
	return sections, search.Tokens(chosen.Text), nil
}

// withAncestors returns a task, its parent, and so on. A draft's parents may be missing or form a cycle.
func withAncestors(p *state.Plan, t *plan.Task) (lineage []*plan.Task, err error) {
	for t != nil && !slices.ContainsFunc(lineage, func(seen *plan.Task) bool { return seen.ID == t.ID }) {
		lineage = append(lineage, t)
		if t.Parent == "" || p.Node(t.Parent) == nil {
			break
		}
		t, err = p.Task(t.Parent)
		if err != nil {
			return nil, err
		}
	}
	return lineage, nil
}

// relatedSections says what a task is a part of, and what came of the tasks that it waited for.
func relatedSections(c *ops.Call, p *state.Plan, t *plan.Task) ([]brief.Section, error) {
	const parentTokens, mostResults = 400, 8
	lineage, err := withAncestors(p, t)
	if err != nil {
		return nil, err
	}
	var parents, results []string
	for _, parent := range lineage[1:] {
		parents = append(parents, parent.Title+"\n"+search.Shorten(parent.Description, parentTokens))
	}
	finished := finishedDependencies(p, lineage)
	for _, id := range lists.UpTo(finished, mostResults) {
		result, err := describeResult(c, p, id)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	if len(finished) > mostResults {
		results = append(results, "Also finished: "+phrase.Few(finished[mostResults:]))
	}
	return []brief.Section{
		{Heading: "Part of", Body: paragraphs(parents...)},
		{Heading: "Results of earlier tasks", Body: brief.List(results)},
	}, nil
}

// finishedDependencies lists the finished tasks that a task and its ancestors depend on. Children stand for a parent
// that had no work of its own.
func finishedDependencies(p *state.Plan, lineage []*plan.Task) (finished []string) {
	var queue []string
	for _, t := range lineage {
		queue = append(queue, t.DependsOn...)
	}
	seen := map[string]bool{}
	for i := 0; i < len(queue); i++ {
		n := p.Node(queue[i])
		if n == nil || seen[n.ID] {
			continue
		}
		seen[n.ID] = true
		queue = append(queue, n.Children...)
		hasWork := len(n.Children) == 0 || n.OwnWork
		if hasWork && (n.Status() == plan.Done || n.Status() == plan.Verified) {
			finished = append(finished, n.ID)
		}
	}
	return finished
}

// describeResult gives a finished task's commit, changed files and result handoff, in short.
func describeResult(c *ops.Call, p *state.Plan, id string) (string, error) {
	const resultTokens = 200
	t, err := p.Task(id)
	if err != nil {
		return "", err
	}
	lines := []string{id + ": " + phrase.OneLine(t.Title)}
	if commit := t.Progress.WorkCommit(); commit != "" {
		lines = append(lines, describeCommit(c, t, commit))
	}
	result, err := messages.LatestHandoff(p, id, messages.ResultHandoff)
	if err != nil {
		return "", err
	}
	result = strings.TrimSpace(result)
	short := search.Shorten(result, resultTokens)
	if short != result {
		ref := ops.TaskRef{Plan: p.ID, Task: id}
		short += "\nAll of it: " + ops.CmdIn("", "handoff.get", ref.String(), "--kind", messages.ResultHandoff).Cmd
	}
	return strings.TrimSpace(strings.Join(append(lines, short), "\n")), nil
}

func describeCommit(c *ops.Call, t *plan.Task, commit string) string {
	const mostFiles = 12
	var before string
	if move := t.Progress.Move; move != nil && t.Progress.LandingCommit() != "" {
		before, commit = move.Old, move.New
	} else if t.Progress.Start != nil {
		before = t.Progress.Start.Tip
	}
	text := "Commit " + phrase.Short(commit)
	if before == "" {
		return text
	}
	files, err := c.Workspace().FilesChangedSince(c.Ctx, before, commit)
	if err != nil {
		c.Warn("the files that %s changed are not listed: %v", t.ID, err)
	}
	if len(files) > 0 {
		text += " changed " + strings.Join(lists.UpTo(files, mostFiles), ", ")
	}
	if len(files) > mostFiles {
		text += fmt.Sprintf(" and %d more", len(files)-mostFiles)
	}
	return text
}
