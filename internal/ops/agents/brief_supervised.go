package agents

import (
	"lodestar/internal/ops"
	"lodestar/internal/prompt/brief"
	"lodestar/internal/state"
	"lodestar/plan"
)

// StandingRules says what a supervisor's worker must still know after its host has compacted the conversation. It holds
// for a flow's stages too. The worker's environment says who it is, and it starts in its worktree, so the commands name
// neither.
func StandingRules(p *state.Plan, t *plan.Task) string {
	ref := ops.TaskRef{Plan: p.ID, Task: t.ID}.String()
	ask := ops.CmdIn("", "task.ask", ref, "--text", "the question", "--option", "one way", "--option", "another way")
	return brief.List([]string{
		"You work on " + ref + " for a Lodestar run, which has given you the task and this worktree, and which " +
			"records and lands the work when you end. This replaces what the project's files say about taking and " +
			"finishing Lodestar tasks.",
		"Nobody is watching, so do not wait for a reply. If a command is refused, do not seek " +
			"another way to the same effect: go on without it, and say so at the end.",
		"Use git only to read. " + StashWarning,
		"To run the project's checks, call Lodestar's check tool, or run each check's command exactly as it is written.",
		"If only a person can decide how to go on, run `" + ask.Cmd + "`, and then end at once. Your edits are kept.",
		"To read the task's brief again, run `" + ops.CmdIn("", "agent.brief", "--task", ref).Cmd + "`.",
	})
}

// SupervisedSections says what a supervisor's worker may do, and how it reports.
func SupervisedSections(p *state.Plan, t *plan.Task) []brief.Section {
	const tools = "Where Lodestar's MCP tools are offered, task_tick, task_save and task_ask do the same as the commands."
	ref := ops.TaskRef{Plan: p.ID, Task: t.ID}
	steps := progressSteps("", ref.String(), t, func(args ...string) []string { return args })
	return []brief.Section{
		{Heading: "Standing rules", Body: StandingRules(p, t)},
		{Heading: "Report back", Body: brief.List(steps) + tools},
	}
}

// supervisedReport ends the brief of a supervisor's worker.
func supervisedReport(p *state.Plan, t *plan.Task, where string) []brief.Section {
	const ending = "Leave your edits uncommitted, and end with a short summary. " +
		"They are then committed, checked and landed for you.\n" +
		"If the task cannot be done, give the reason with task ask before you end, so that a person sees it."
	sections := []brief.Section{{Heading: "Where to work", Body: where}}
	sections = append(sections, SupervisedSections(p, t)...)
	return append(sections, brief.Section{Heading: "When it is finished", Body: ending})
}
