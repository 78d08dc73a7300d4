package agents

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/phrase"
	"lodestar/internal/prompt/brief"
	"lodestar/internal/slot"
	"lodestar/internal/state"
	"lodestar/plan"
)

// AgentBriefRequest asks for a task's instructions.
type AgentBriefRequest struct {
	Task   string `json:"task" jsonschema:"PLAN/TASK, or a task's id alone"`
	Format string `json:"format,omitempty" jsonschema:"generic (the default), claude, copilot or codex"`
	Budget *int   `json:"budget,omitempty" jsonschema:"most tokens to add of the plan's shared sections, rules and code; 0 is none"`
}

// AgentBriefResult is a task's instructions.
type AgentBriefResult struct {
	TaskID string       `json:"task_id"`
	Plan   string       `json:"plan"`
	Format brief.Format `json:"format"`
	Brief  string       `json:"brief"`
	// Standing is the part of a supervised worker's brief that has to outlast a compaction of its conversation.
	Standing string `json:"standing,omitempty"`
}

// AgentBrief writes the instructions for a task.
var AgentBrief = ops.Op[AgentBriefRequest, AgentBriefResult]{Info: ops.Info{
	Name: "agent.brief", Effect: ops.Reads, Summary: "Write a task's instructions for an agent",
	ReportsWorktrees: true,
	Explain: `Gives the goal, acceptance criteria, checklist, allowed paths, checks, latest notes and saved progress, and the commands to report back with.
It quotes the plan's purpose, the plan's sections that apply to every task, and the results of the task's dependencies.
Pass it to a sub-agent as its prompt.`,
}, Func: runAgentBrief}

func runAgentBrief(c *ops.Call, req AgentBriefRequest) (res AgentBriefResult, err error) {
	format, err := ops.OneOf("format", cmp.Or(req.Format, string(brief.Generic)), brief.Formats()...)
	if err != nil {
		return res, err
	}
	if req.Budget != nil && *req.Budget < 0 {
		return res, ops.Refuse(ops.InvalidInput, "budget is %d, and cannot be negative", *req.Budget)
	}
	ref, err := c.LocateAs(req.Task)
	if err != nil {
		return res, err
	}
	err = c.ViewTask(ref, func(p *state.Plan, t *plan.Task) error {
		sections, err := BriefSections(c, p, t)
		if err != nil {
			return err
		}
		sections = append(sections, ContextSections(c, p, t, req.Budget)...)
		report, err := reportSections(c, p, t)
		if err != nil {
			return err
		}
		title := "Task " + ref.String() + ": " + phrase.OneLine(t.Title)
		text := brief.Render(format, title, append(sections, report...))
		res = AgentBriefResult{TaskID: t.ID, Plan: p.ID, Format: format, Brief: text}
		if c.Supervised() {
			res.Standing = StandingRules(p, t)
		}
		return nil
	})
	return res, err
}

// BriefSections says what the task is.
func BriefSections(c *ops.Call, p *state.Plan, t *plan.Task) ([]brief.Section, error) {
	config, err := c.Open()
	if err != nil {
		return nil, err
	}
	var checklist, checks []string
	for _, item := range t.Checklist {
		line := fmt.Sprintf("[%s] %s (%s): %s; %s", item.State, item.ID, item.Kind, item.Text, item.Reason)
		checklist = append(checklist, strings.TrimSuffix(line, "; "))
	}
	for _, check := range config.ChecksAt(p.ID, t.ID, "") {
		if check.Run == "" || c.TrustList().Has(check.Run) {
			checks = append(checks, check.Name+": "+check.Describe())
		} else {
			checks = append(checks, check.Name+": not trusted in this clone, so its command is left out")
		}
	}
	goal := t.Title
	if !p.IsBacklog() {
		goal += "\nThis is one step of the plan: " + p.Title
	}
	var savepoint string
	if s := t.Savepoint; s != nil {
		savepoint = fmt.Sprintf("%s wrote: %s\nNext action: %s", c.AgentName(s.By), s.Summary, s.NextAction)
	}
	handoffs, err := briefHandoffs(c, p, t.ID)
	if err != nil {
		return nil, err
	}
	questions, err := briefQuestions(p, t.ID)
	if err != nil {
		return nil, err
	}
	reasons, err := briefReasons(c, p, t)
	if err != nil {
		return nil, err
	}
	earlier, err := briefEarlierWork(c, p, t)
	if err != nil {
		return nil, err
	}
	related, err := relatedSections(c, p, t)
	return append([]brief.Section{
		{Heading: "Goal", Body: goal + "\n\n" + t.Description},
		{Heading: "Why it came back", Body: t.Progress.Reason},
		{Heading: "Reviews and holds", Body: reasons},
		{Heading: "Questions and answers", Body: questions},
		{Heading: "Acceptance criteria", Body: brief.List(t.Acceptance)},
		{Heading: "Checklist", Body: brief.List(checklist)},
		{Heading: "Allowed paths", Body: brief.List(t.Locks)},
		{Heading: "Artifacts", Body: t.Artifacts},
		{Heading: "References", Body: t.References},
		{Heading: "Checks", Body: brief.List(checks)},
		{Heading: "Handoffs", Body: handoffs},
		{Heading: "Savepoint", Body: savepoint},
		{Heading: "Earlier work", Body: earlier},
		{Heading: "Earlier branches", Body: brief.List(t.Progress.Former)},
	}, related...), err
}

// briefHandoffs quotes the latest handoff of each kind, on the plan and on the task.
func briefHandoffs(c *ops.Call, p *state.Plan, task string) (string, error) {
	const mostQuoted = 8000
	var b strings.Builder
	for _, subject := range []string{"", task} {
		all, err := p.Handoffs(subject)
		if err != nil {
			return "", err
		}
		var rejected time.Time
		for _, h := range all {
			if h.Commit != "" {
				rejected = h.Created
			}
		}
		if subject != "" { // these have sections of their own
			all = slices.DeleteFunc(all, messages.IsQuestionOrAnswer)
			all = slices.DeleteFunc(all, messages.IsReason)
		}
		latest, err := messages.WithBodies(c, p, subject, messages.LatestOfEachKind(all))
		if err != nil {
			return "", err
		}
		for _, h := range latest {
			if len(h.Body) > mostQuoted {
				args := messages.SubjectArgs(ops.TaskRef{Plan: p.ID, Task: subject})
				whole := c.Command("handoff.get", append(args, "--kind", h.Kind)...)
				h.Body = strings.ToValidUTF8(h.Body[:mostQuoted], "") + "\n(cut; all of it: " + whole.Cmd + ")"
			}
			heading := fmt.Sprintf("%s on %s, revision %d", h.Kind, cmp.Or(subject, "the plan"), h.Revision)
			if h.Verdict != "" {
				heading += ", verdict " + string(h.Verdict)
			}
			if h.CreatedAt.Before(rejected) {
				heading += ", from before the work was rejected"
			}
			fmt.Fprintf(&b, "%s:\n%s\n\n", heading, strings.TrimRight(h.Body, "\n"))
		}
	}
	return b.String(), nil
}

// StashWarning goes into every prompt of an agent that may use git.
const StashWarning = "Do not use git stash: all worktrees share one stash, so a pop can take someone else's edits."

// reportSections says where to work and how to report.
func reportSections(c *ops.Call, p *state.Plan, t *plan.Task) ([]brief.Section, error) {
	ref := ops.TaskRef{Plan: p.ID, Task: t.ID}.String()
	if status := p.Node(t.ID).Status(); status == plan.Done || status.Closed() {
		body := fmt.Sprintf("This task is %s, so there is no work to claim.", status)
		return []brief.Section{{Heading: "Status", Body: body}}, nil
	}
	var steps []string
	step := func(when string, next ops.Next) { steps = append(steps, when+": "+next.Cmd) }
	as := c.AsActor
	branch := cmp.Or(t.Progress.Branch, p.Branch())
	// The lease's id is the right to write, so the brief hands it only to its holder or to whoever briefs for no agent.
	if held := p.LiveLease(t.ID); held != nil && (c.Actor == nil || c.Actor.ID == held.Agent) {
		as = func(args ...string) []string { return append(args, "--lease", held.ID, "--agent", held.Agent) }
	} else if c.Actor == nil {
		// The reader may share its directory with other agents, so it needs a name of its own.
		name := "worker-" + p.ID + "-" + t.ID
		name = name[:min(len(name), state.MaxNameBytes)]
		as = func(args ...string) []string { return append(args, "--agent", name) }
		step("First", c.Command("agent.join", "--name", name))
		step("Then", c.Command("task.claim", as(ref)...))
	} else {
		step("First", c.Command("task.claim", as(ref)...))
	}
	var dir string
	if !p.IsBacklog() || t.Progress.Unlanded() {
		var err error
		dir, err = c.Workspace().CheckoutOf(c.Ctx, branch)
		if err != nil {
			return nil, err
		}
	}
	steps = append(steps, progressSteps(c.Env.Dir, ref, t, as)...)
	if dir == "" || len(tasks.Sharers(p, t, &plan.Start{Branch: branch})) > 0 {
		step("When it is finished and committed", c.Command("task.done", as(ref)...))
	} else {
		step("When it is finished", ops.CmdIn(dir, "task.done", as(ref, "--commit")...))
	}
	step("To give it up instead", c.Command("task.release", as(ref)...))
	ask := c.Command("task.ask", as(ref, "--text", "the question")...)
	asking := "If only a person can decide how to go on, ask, and stop: " + ask.Cmd
	var place string
	if dir != "" {
		place = fmt.Sprintf("Work only in %s, on branch %s.\n", dir, branch)
	}
	if c.Supervised() {
		return supervisedReport(p, t, place), nil
	}
	where := brief.Section{Heading: "Where to work", Body: place + slotAdvice(dir) + StashWarning}
	return []brief.Section{where, {Heading: "Report back", Body: brief.List(steps) + asking}}, nil
}

// slotAdvice gives an agent that works by hand what a run's worker finds in its environment.
func slotAdvice(dir string) string {
	given := slot.In(dir)
	if given.Number == 0 {
		return ""
	}
	return fmt.Sprintf("Run servers and tests there with %s: ports %d to %d are this worktree's.\n",
		strings.Join(given.Env(), " "), given.Port, given.LastPort())
}

// progressSteps lists the commands that report progress. as adds to a command's arguments those that say who writes.
func progressSteps(dir, ref string, t *plan.Task, as func(...string) []string) (steps []string) {
	step := func(when, op string, args ...string) {
		steps = append(steps, when+": "+ops.CmdIn(dir, op, as(args...)...).Cmd)
	}
	if open := t.Checklist.Unfinished(); len(open) > 0 {
		step("After each checklist item, with its id", "task.tick", ref, open[0].ID)
		step("For an item that cannot be done", "task.tick", ref, open[0].ID, "--state", "deferred", "--reason", "why")
	}
	step("Before a long pause, or when stuck", "task.save", ref, "--summary", "what is done", "--next-action",
		"what comes next")
	return steps
}
