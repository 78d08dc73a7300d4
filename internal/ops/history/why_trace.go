package history

import (
	"cmp"
	"fmt"
	"slices"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// tracing is one run of why.
type tracing struct {
	*ops.Call
	hasState bool
	res      WhyResult
	// passed lists the plans whose squash the line has been followed through.
	passed []string
}

func (t *tracing) note(format string, args ...any) {
	t.res.Notes = append(t.res.Notes, fmt.Sprintf(format, args...))
}

// viewPlan calls fn with a plan, and reports whether this clone has that plan.
func (t *tracing) viewPlan(id string, fn func(*state.Plan) error) (bool, error) {
	validID := plan.CheckID(id) == nil
	if !t.hasState || !validID {
		return false, nil
	}
	err := t.State.ViewPlan(id, fn)
	if ops.IsError[*state.NotFoundError](err) {
		return false, nil
	}
	return true, err
}

// trace explains the commit that wrote a line. A line without a path stands for the whole commit.
func (t *tracing) trace(line workspace.Line) error {
	commit, err := t.Workspace().ReadCommit(t.Ctx, line.Commit)
	if err != nil {
		return err
	}
	shown := &WhyCommit{ID: commit.ID, Subject: commit.Subject(), Author: commit.Author}
	if t.res.Commit == nil {
		t.res.Commit = shown
	} else {
		t.res.Origin = shown
	}
	cutShort, err := t.explainEndOfHistory(commit, line)
	if cutShort || err != nil {
		return err
	}
	own, err := t.explainOwnCommit(commit)
	if own || err != nil {
		return err
	}
	planID, err := t.planMergedAs(commit)
	if err != nil {
		return err
	}
	if planID == "" {
		t.noteNoPlan(commit)
		return nil
	}
	known, err := t.viewPlan(planID, func(p *state.Plan) error { return t.explainSquash(p, commit, line) })
	if !known {
		t.explainFromMessage(commit)
	}
	return err
}

// explainEndOfHistory reports whether a shallow clone ends at a commit. Git blames that one for every older line too,
// so no task is named.
func (t *tracing) explainEndOfHistory(commit workspace.Commit, line workspace.Line) (bool, error) {
	if len(commit.Parents) > 0 || line.Path == "" {
		return false, nil
	}
	shallow, err := t.Workspace().IsShallow(t.Ctx)
	if err != nil || !shallow {
		return false, err
	}
	t.res.Plan = commit.Trailers().Plan
	if t.res.Plan != "" {
		t.res.Candidates = ops.ListedTasks(commit.Text())
	}
	t.note("This clone's history ends at %s, so the line may be older than that commit and its plan; "+
		"git fetch --unshallow gets the rest.", phrase.Short(commit.ID))
	return true, nil
}

func (t *tracing) noteNoPlan(commit workspace.Commit) {
	if t.hasState {
		t.note("No plan or task that this clone knows made %s.", phrase.Short(commit.ID))
		return
	}
	t.note("The message of %s names no plan, and this clone has no state to look in.", phrase.Short(commit.ID))
}

// explainOwnCommit reports whether a commit was made on a branch of a plan or a task, and if so tells of that work.
func (t *tracing) explainOwnCommit(commit workspace.Commit) (bool, error) {
	plans := []string{commit.Trailers().Plan}
	if plans[0] == "" {
		holding, err := t.Workspace().PlansWithCommit(t.Ctx, commit.ID)
		if err != nil {
			return false, err
		}
		plans = lists.Unique(slices.Concat(t.passed, holding, []string{plan.BacklogID}))
	}
	for _, id := range plans {
		var work *workspace.WorkCommit
		_, err := t.viewPlan(id, func(p *state.Plan) (err error) {
			work, err = t.Workspace().FindWork(t.Ctx, p, commit.ID)
			if err != nil || work == nil {
				return err
			}
			t.res.Plan, t.res.PlanTitle = p.ID, p.Title
			if work.Task == "" {
				t.note("%s was made on the branch of %s, outside any task.", phrase.Short(commit.ID), p.ID)
				return nil
			}
			return t.tellOf(p, work.Task, cmp.Or(soleAgent(commit), t.AgentName(work.Agent)))
		})
		if work != nil || err != nil {
			return true, err
		}
	}
	return false, nil
}

// soleAgent returns the agent that a commit names, or "" if it names none or several.
func soleAgent(commit workspace.Commit) string {
	if agents := commit.Trailers().Agents; len(agents) == 1 {
		return agents[0]
	}
	return ""
}

// planMergedAs returns the plan whose work a commit brought to a target, or "". A forge's squash may have no trailer.
func (t *tracing) planMergedAs(commit workspace.Commit) (string, error) {
	id := commit.Trailers().Plan
	if id != "" || !t.hasState {
		return id, nil
	}
	refs, err := t.State.PlanRefs()
	if err != nil {
		return "", err
	}
	err = t.EachPlan(refs, func(p *state.Plan) error {
		if p.Life.Commit == commit.ID {
			id = p.ID
		}
		return nil
	})
	return id, err
}

// explainSquash explains a commit that stands for others of a plan. It follows a line into those, where it can.
func (t *tracing) explainSquash(p *state.Plan, commit workspace.Commit, line workspace.Line) error {
	source, err := t.sourceOf(p)
	if err != nil {
		return err
	}
	if line.Path != "" && source != "" && !slices.Contains(t.passed, p.ID) {
		origin, found, err := t.Workspace().BlameThrough(t.Ctx, line, source)
		if err != nil {
			return err
		}
		if found {
			t.passed = append(t.passed, p.ID)
			return t.trace(origin)
		}
	}
	t.res.Plan, t.res.PlanTitle = p.ID, p.Title
	mergedHere := p.Life.Move != nil && p.Life.Move.New != ""
	task := commit.Trailers().Task
	if p.Node(task) != nil && (p.IsBacklog() || mergedHere || len(commit.TasksNamed(p.ID)) == 1) {
		return t.tellOf(p, task, soleAgent(commit))
	}
	if err := t.listCandidates(p, commit); err != nil {
		return err
	}
	switch {
	case line.Path != "" && source != "":
		t.note("The commits of %s lack the line: it was written or changed in the merge itself.", p.ID)
		return nil
	case len(t.res.Candidates) == 1:
		task, t.res.Candidates = t.res.Candidates[0].Task, nil
		t.note("%s is the only task of %s that changed anything.", task, p.ID)
		return t.tellOf(p, task, "")
	case line.Path != "":
		t.note("This clone lacks the commits of the tasks, so it cannot tell which of them wrote the line. "+
			"The clone that merged %s keeps them as %s%[1]s/branch.", p.ID, state.KeepPrefix)
	default:
		t.note("The commit holds the work of the whole plan; PATH:LINE finds the task of one line.")
	}
	t.res.Agent = soleAgent(commit)
	t.Suggest(t.Command("plan.show", p.ID))
	return nil
}

// sourceOf returns the last commit of a plan's branch, or "" if this clone lacks it.
func (t *tracing) sourceOf(p *state.Plan) (string, error) {
	tip, err := t.Workspace().TipOfWork(&p.Plan)
	if err != nil || tip == "" {
		return "", err
	}
	has, err := t.Workspace().Git().HasCommit(t.Ctx, tip)
	if err != nil || !has {
		return "", err
	}
	return tip, nil
}

// listCandidates lists the tasks of a plan that changed code, with the subjects that its squash gives for them.
func (t *tracing) listCandidates(p *state.Plan, squash workspace.Commit) error {
	tasks, err := p.Tasks()
	if err != nil {
		return err
	}
	subjects := map[string][]string{}
	for _, listed := range ops.ListedTasks(squash.Text()) {
		subjects[listed.Task] = listed.Subjects
	}
	for _, task := range tasks {
		if task.Progress.WorkCommit() != "" {
			candidate := ops.ListedTask{Task: task.ID, Title: task.Title, Subjects: subjects[task.ID]}
			t.res.Candidates = append(t.res.Candidates, candidate)
		}
	}
	return nil
}

// explainFromMessage says what a commit's message tells of a plan that this clone lacks.
func (t *tracing) explainFromMessage(commit workspace.Commit) {
	trailers := commit.Trailers()
	named := commit.TasksNamed(trailers.Plan)
	t.res.Plan = trailers.Plan
	switch {
	case trailers.Task == "":
		t.res.Agent = soleAgent(commit)
		t.res.Candidates = ops.ListedTasks(commit.Text())
	case len(named) == 1:
		t.res.Task, t.res.Agent = trailers.Task, soleAgent(commit)
	default:
		for _, task := range named {
			t.res.Candidates = append(t.res.Candidates, ops.ListedTask{Task: task})
		}
	}
	t.note("This clone lacks the state of %s, so only the commit's message is known; "+
		"lodestar sync fetches the state from a remote that has it.", trailers.Plan)
}
