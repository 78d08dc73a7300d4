package agents

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lodestar/internal/companion"
	"lodestar/internal/flow"
	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/prompt/brief"
	"lodestar/internal/search"
	"lodestar/internal/shell"
	"lodestar/internal/state"
	"lodestar/plan"
)

// How long the companion may work before it answers with what it has. A brief is useful without it, and waits less.
const (
	contextPatience = 40 * time.Second
	briefPatience   = 10 * time.Second
)

// TaskContextRequest asks for the code that a task is about.
type TaskContextRequest struct {
	ops.TaskRequest
	Budget *int `json:"budget,omitempty" jsonschema:"most tokens to return; by default the setting context.budget"`
}

// TaskContextResult is a task's context.
type TaskContextResult struct {
	TaskID string `json:"task_id"`
	Plan   string `json:"plan"`
	// Worktree is what was searched, or else Commit.
	Worktree string `json:"worktree,omitempty"`
	Commit   string `json:"commit,omitempty"`
	search.Result
}

// TaskContext finds the code that a task is about.
var TaskContext = ops.Op[TaskContextRequest, TaskContextResult]{Info: ops.Info{
	Name: "task.context", Effect: ops.Reads, Summary: "Find the code that a task is about, within a budget of tokens",
	Explain: `Searches the task's worktree as it is now, and gives the best symbols after the project's rules, the task, its stage and its last errors.
It needs the program lodestar-context. "retrievers" says which ways of searching ran.`,
}, Func: runTaskContext}

func runTaskContext(c *ops.Call, req TaskContextRequest) (res TaskContextResult, err error) {
	if req.Budget != nil && *req.Budget < 1 {
		return res, ops.Refuse(ops.InvalidInput, "budget is %d, and has to be at least 1 token", *req.Budget)
	}
	ref, err := c.LocateAs(req.Task)
	if err != nil {
		return res, err
	}
	config, err := c.Open()
	if err != nil {
		return res, err
	}
	var request search.Request
	err = c.ViewTask(ref, func(p *state.Plan, t *plan.Task) (err error) {
		request, err = searchRequest(c, p, t)
		return err
	})
	if err != nil {
		return res, err
	}
	program, ok := companion.Find("context")
	if !ok {
		const missing = "task context needs the program lodestar-context, " +
			"which is neither beside lodestar nor on PATH: install the two together"
		return res, ops.Refuse(ops.NotFound, missing).Try(c.Command("agent.brief", "--task", ref.String()))
	}
	request.Budget = *cmp.Or(req.Budget, &config.Context.Budget)
	request.TimeLimit = contextPatience
	res = TaskContextResult{TaskID: ref.Task, Plan: ref.Plan, Commit: request.Commit}
	if res.Commit == "" {
		res.Worktree = request.Dir
	}
	res.Result, err = searchCode(c, program, request)
	return res, err
}

func searchCode(c *ops.Call, program string, request search.Request) (search.Result, error) {
	res, err := search.Ask(c.Ctx, program, request)
	if err != nil {
		if c.Ctx.Err() != nil {
			return res, c.Ctx.Err()
		}
		return res, ops.Refuse(ops.LaunchFailed, "lodestar-context failed: %v", err)
	}
	for _, r := range res.Retrievers {
		if r.Status == search.Failed || r.Status == search.Partial {
			c.Warn("search by %s (%s): %s", r.Name, r.Status, r.Detail)
		}
	}
	return res, nil
}

// ContextSections returns the plan's words, the rules and the code for the instructions of a task, or of a plan if t is
// nil. They can do without these, so a failure is a warning. A nil budget stands for the setting. The plan's shared
// sections may take two thirds of it, and the companion gets what they leave.
func ContextSections(c *ops.Call, p *state.Plan, t *plan.Task, budget *int) []brief.Section {
	config, err := c.Open()
	if err != nil {
		return nil
	}
	tokens := *cmp.Or(budget, config.Context.Brief)
	sections, used, err := planSections(p, t, tokens-tokens/3)
	if err != nil {
		c.Warn("the plan's document is not quoted: %v", err)
	}
	return append(sections, codeSections(c, p, t, tokens-used)...)
}

// codeSections returns what the companion finds, if it is installed.
func codeSections(c *ops.Call, p *state.Plan, t *plan.Task, tokens int) []brief.Section {
	if tokens <= 0 {
		return nil
	}
	program, ok := companion.Find("context")
	if !ok {
		return nil
	}
	request, err := searchRequest(c, p, t)
	if err != nil {
		c.Warn("no code is quoted: %v", err)
		return nil
	}
	request.Layers = nil // the instructions state these themselves, in full
	request.Budget = tokens
	request.OnlyStrong = true
	request.TimeLimit = briefPatience
	res, err := searchCode(c, program, request)
	if err != nil {
		c.Warn("no code is quoted: %v", err)
	}
	return res.Sections()
}

// searchRequest says where to search, for what, and with which servers.
func searchRequest(c *ops.Call, p *state.Plan, t *plan.Task) (req search.Request, err error) {
	config, err := c.Open()
	if err != nil {
		return req, err
	}
	req.Cache = filepath.Join(c.State.Git.LocalDir(), search.CacheName)
	if p.Source != nil {
		req.PlanFile = p.Source.Path
	}
	for _, server := range config.LanguageServers {
		if c.TrustList().Has(server.Run) {
			req.Servers = append(req.Servers, server)
		} else {
			req.Untrusted = append(req.Untrusted, server.Name)
		}
	}
	req.Dir, req.Commit, err = codeOf(c, &p.Plan, t)
	if err != nil {
		return req, err
	}
	goal, err := messages.LatestHandoff(p, "", messages.GoalHandoff)
	if t == nil || err != nil {
		req.Query = search.Query{Title: p.Title, Body: goal}
		return req, err
	}
	stage, failures, err := lastAttempt(c, p, t)
	asked := slices.Concat([]string{t.Description, t.Artifacts, t.References}, t.Acceptance)
	var items []string
	for _, item := range t.Checklist {
		asked = append(asked, item.Text)
		items = append(items, fmt.Sprintf("[%s] %s", item.State, item.Text))
	}
	req.Query = search.Query{Title: t.Title, Body: strings.Join(append(asked, failures), "\n"), Paths: t.Locks}
	req.Layers = []search.Layer{
		{Name: search.Task, Text: paragraphs(t.Title, t.Description, labelled("Acceptance criteria", t.Acceptance...),
			labelled("Checklist", items...), labelled("Allowed paths", t.Locks...))},
		{Name: search.Stage, Text: stage},
		{Name: search.Errors, Text: failures},
	}
	if !p.IsBacklog() {
		req.Layers = append(req.Layers, search.Layer{Name: search.Project, Text: paragraphs("The plan: "+p.Title, goal)})
	}
	return req, err
}

// codeOf returns the checkout where the work on a task or a plan is, or would start. Where its branch has none, it
// returns the repository and the branch's tip.
func codeOf(c *ops.Call, p *plan.Plan, t *plan.Task) (dir, commit string, err error) {
	var branches []string
	if t != nil && t.Progress.Unlanded() {
		branches = append(branches, t.Progress.Branch)
	}
	if !p.IsBacklog() {
		branches = append(branches, p.Branch())
	} else if t != nil && t.Progress.Lease != nil && t.Progress.Start != nil {
		branches = append(branches, t.Progress.Start.Branch)
	}
	for _, branch := range branches {
		commit, err = c.Workspace().Tip(branch)
		if err != nil {
			return "", "", err
		}
		if commit == "" {
			continue
		}
		dir, err = c.Workspace().CheckoutOf(c.Ctx, branch)
		if dir != "" || err != nil {
			return dir, "", err
		}
		return c.State.Git.CommonDir(), commit, nil
	}
	dir = cmp.Or(c.State.Git.WorkTree(), c.Workspace().MainDir())
	if dir != "" {
		return dir, "", nil
	}
	return c.State.Git.CommonDir(), "HEAD", nil
}

// lastAttempt describes the stage that a task's flow is at, and what went wrong when the task was last tried.
func lastAttempt(c *ops.Call, p *state.Plan, t *plan.Task) (stage, failures string, err error) {
	const mostLines = 30
	history, definition, err := tasks.FlowOf(p, t.ID)
	if err != nil {
		return "", "", err
	}
	errs := []string{t.Progress.Reason}
	if last := history.Last(); last.Status.Active() && definition.Stage(last.Stage) != nil {
		now := definition.Stage(last.Stage)
		dir, _, err := codeOf(c, &p.Plan, t)
		if err != nil {
			return "", "", err
		}
		facts := flow.Facts{ID: t.ID, Title: t.Title, Plan: p.ID, Worktree: dir}
		prompt, _ := flow.Fill(now.Prompt, facts) // checked when the flow was read
		stage = fmt.Sprintf("Stage %s of flow %s, for the %s.\n%s", now.Name, last.Flow, now.Role, prompt)
		if failed := history.Failures(); len(failed) > 0 {
			// These include the failures of the stage's checks.
			return stage, paragraphs(append(errs, failed[len(failed)-1].Errors...)...), nil
		}
	}
	verdicts, err := p.Judgements(t.ID, 1)
	for _, verdict := range verdicts {
		for _, failure := range verdict.Failures() {
			errs = append(errs, "Check "+failure.Name+" failed:\n"+shell.LastLines(failure.Output, mostLines))
		}
	}
	return stage, paragraphs(errs...), err
}

func paragraphs(texts ...string) string {
	var kept []string
	for _, text := range texts {
		text = strings.TrimSpace(text)
		if text != "" {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, "\n\n")
}

func labelled(label string, items ...string) string {
	if len(items) == 0 {
		return ""
	}
	return label + ":\n" + brief.List(items)
}
