package merges

import (
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/forge"
	"lodestar/internal/judge"
	"lodestar/internal/ops/plans"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
)

// GitLab and Gitea take a title of 255 characters, and GitHub a description of 65,536. It has four sections.
const longestTitle, longestSection = 240, 15_000

// describeProposal writes the pull request: the squash's message, with the verdicts of the checks before its trailers.
// Only the text of --message, which its author wrote for the forge, is left as Markdown.
func (m *merging) describeProposal() (forge.Proposal, error) {
	text, err := m.messageText()
	if err != nil {
		return forge.Proposal{}, err
	}
	var verdicts string
	err = m.State.ViewPlan(m.plan.ID, func(p *state.Plan) (err error) {
		verdicts, err = m.describeVerdicts(p)
		return err
	})
	if err != nil {
		return forge.Proposal{}, err
	}
	title, body, _ := strings.Cut(text, "\n")
	if m.req.Message == "" {
		body = section(body)
	}
	sections := []string{
		strings.TrimSpace(body),
		section(plans.DescribeDeferrals(m.res.Deferred)),
		section(verdicts),
		section(m.withTrailers("")),
	}
	sections = slices.DeleteFunc(sections, func(text string) bool { return text == "" })
	return forge.Proposal{
		Head: m.plan.Branch(), Base: m.res.Target,
		Title: fmt.Sprintf("%.*s", longestTitle, title), Body: strings.Join(sections, "\n\n") + "\n",
	}, nil
}

// section returns text as Markdown, without the lines that there is no room for.
func section(text string) string {
	text = forge.Literal(strings.TrimSpace(text))
	if len(text) <= longestSection {
		return text
	}
	wholeLines := text[:strings.LastIndexByte(text[:longestSection], '\n')+1]
	return wholeLines + "\nThe rest is left out: lodestar plan show has all of it."
}

// tally is how one check has ended for a plan and its tasks.
type tally struct {
	name        string
	tasksPassed int
	// others are the outcomes that are named one by one.
	others []string
}

func (t *tally) add(task string, result judge.Result) {
	switch {
	case task == "":
		t.others = append(t.others, string(result.Status)+" for the whole plan")
	case result.Status == judge.Passed:
		t.tasksPassed++
	case result.Reason != "":
		t.others = append(t.others, fmt.Sprintf("%s for %s (%s)", result.Status, task, result.Reason))
	default:
		t.others = append(t.others, fmt.Sprintf("%s for %s", result.Status, task))
	}
}

func (t *tally) String() string {
	outcomes := t.others
	if t.tasksPassed > 0 {
		outcomes = append([]string{"passed for " + phrase.Count(t.tasksPassed, "task")}, outcomes...)
	}
	return phrase.PlainLine(t.name + ": " + strings.Join(outcomes, "; "))
}

// describeVerdicts lists each check, with how it last ended for the finished tasks and for the plan.
func (m *merging) describeVerdicts(p *state.Plan) (string, error) {
	var judged []string
	for _, t := range m.tasks {
		if plans.IsFinished(t.Progress.Status) {
			judged = append(judged, t.ID)
		}
	}
	var tallies []*tally
	for _, task := range append(judged, "") {
		results, err := lastResults(p, task)
		if err != nil {
			return "", err
		}
		for _, result := range results {
			i := slices.IndexFunc(tallies, func(t *tally) bool { return t.name == result.Name })
			if i < 0 {
				i = len(tallies)
				tallies = append(tallies, &tally{name: result.Name})
			}
			tallies[i].add(task, result)
		}
	}
	if len(tallies) == 0 {
		return "Checks: none were run.", nil
	}
	lines := []string{"Checks:"}
	for _, t := range tallies {
		lines = append(lines, "- "+t.String())
	}
	return strings.Join(lines, "\n"), nil
}

// recentVerdicts is how far back a task's verdicts at done and at verify are looked for.
const recentVerdicts = 20

// lastResults returns each check's latest result on a task, or for "" on the plan. It takes the last verdict of each
// occasion, and none of lodestar check, which may have judged work that was never finished.
func lastResults(p *state.Plan, task string) ([]judge.Result, error) {
	judgements, err := p.Judgements(task, recentVerdicts)
	var results []judge.Result
	seenOccasion, seenCheck := map[string]bool{"check": true}, map[string]bool{}
	for _, judgement := range slices.Backward(judgements) {
		if seenOccasion[judgement.Occasion] {
			continue
		}
		seenOccasion[judgement.Occasion] = true
		for _, result := range judgement.Results {
			if !seenCheck[result.Name] {
				results = append(results, result)
			}
			seenCheck[result.Name] = true
		}
	}
	return results, err
}
