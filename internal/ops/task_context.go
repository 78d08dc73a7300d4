package ops

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lodestar/internal/companion"
	"lodestar/internal/flow"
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
	TaskRequest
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
var TaskContext = Op[TaskContextRequest, TaskContextResult]{Info{
	Name: "task.context", Effect: Reads, Summary: "Find the code that a task is about, within a budget of tokens",
	Explain: `Searches the task's worktree as it is now, and gives the best symbols after the project's rules, the task, its stage and its last errors.
It needs the program lodestar-context. "retrievers" says which ways of searching ran.`,
}, runTaskContext}

func runTaskContext(c *call, req TaskContextRequest) (res TaskContextResult, err error) {
	if req.Budget != nil && *req.Budget < 1 {
		return res, refuse(InvalidInput, "budget is %d, and has to be at least 1 token", *req.Budget)
	}
	ref, err := c.locateAs(req.Task)
	if err != nil {
		return res, err
	}
	config, err := c.open()
	if err != nil {
		return res, err
	}
	var request search.Request
	err = c.viewTask(ref, func(p *state.Plan, t *plan.Task) (err error) {
		request, err = c.searchRequest(p, t)
		return err
	})
	if err != nil {
		return res, err
	}
	program, ok := companion.Find("context")
	if !ok {
		return res, refuse(NotFound, "task context needs the program lodestar-context, which is neither beside lodestar nor on PATH: install the two together").
			try(c.cmd("agent.brief", "--task", ref.String()))
	}
	request.Budget, request.Patience = *cmp.Or(req.Budget, &config.Context.Budget), contextPatience
	if res = (TaskContextResult{TaskID: ref.task, Plan: ref.plan, Commit: request.Commit}); res.Commit == "" {
		res.Worktree = request.Dir
	}
	res.Result, err = c.search(program, request)
	return res, err
}

func (c *call) search(program string, request search.Request) (search.Result, error) {
	res, err := search.Ask(c.ctx, program, request)
	if err != nil {
		return res, cmp.Or(c.ctx.Err(), error(refuse(LaunchFailed, "lodestar-context failed: %v", err)))
	}
	for _, r := range res.Retrievers {
		if r.Status == search.Failed || r.Status == search.Partial {
			c.warn("search by %s (%s): %s", r.Name, r.Status, r.Detail)
		}
	}
	return res, nil
}

// contextSections returns what the companion adds to the instructions for a task, or for a plan if t is nil. They can do
// without it, so a failure is a warning. A nil budget stands for the setting.
func (c *call) contextSections(p *state.Plan, t *plan.Task, budget *int) []brief.Section {
	config, err := c.open()
	if err != nil || *cmp.Or(budget, config.Context.Brief) <= 0 {
		return nil
	}
	program, ok := companion.Find("context")
	if !ok {
		return nil
	}
	var res search.Result
	request, err := c.searchRequest(p, t)
	if err == nil {
		// The instructions state these layers themselves, in full.
		request.Layers, request.Budget, request.Patience = nil, *cmp.Or(budget, config.Context.Brief), briefPatience
		res, err = c.search(program, request)
	}
	if err != nil {
		c.warn("no code is quoted: %v", err)
	}
	return res.Sections()
}

// searchRequest says where to search, for what, and with which servers.
func (c *call) searchRequest(p *state.Plan, t *plan.Task) (req search.Request, err error) {
	config, err := c.open()
	if err != nil {
		return req, err
	}
	req.Cache = filepath.Join(c.state.Git.LocalDir(), search.CacheName)
	for _, server := range config.LanguageServers {
		if c.trustList().Has(server.Run) {
			req.Servers = append(req.Servers, server)
		} else {
			req.Untrusted = append(req.Untrusted, server.Name)
		}
	}
	if req.Dir, req.Commit, err = c.codeOf(&p.Plan, t); err != nil {
		return req, err
	}
	goal, err := latestHandoff(p, "", goalHandoff)
	if t == nil || err != nil {
		req.Query = search.Query{Title: p.Title, Body: goal}
		return req, err
	}
	stage, failures, err := c.lastAttempt(p, t)
	asked := slices.Concat([]string{t.Description, t.Artifacts, t.References}, t.Acceptance)
	var items []string
	for _, item := range t.Checklist {
		asked, items = append(asked, item.Text), append(items, fmt.Sprintf("[%s] %s", item.State, item.Text))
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
func (c *call) codeOf(p *plan.Plan, t *plan.Task) (dir, commit string, err error) {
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
		if commit, err = c.tip(branch); err != nil {
			return "", "", err
		} else if commit == "" {
			continue
		}
		if dir, err = c.checkoutOf(branch); dir != "" || err != nil {
			return dir, "", err
		}
		return c.state.Git.CommonDir(), commit, nil
	}
	if dir = cmp.Or(c.state.Git.WorkTree(), c.mainDir()); dir != "" {
		return dir, "", nil
	}
	return c.state.Git.CommonDir(), "HEAD", nil
}

// lastAttempt describes the stage that a task's flow is at, and what went wrong when the task was last tried.
func (c *call) lastAttempt(p *state.Plan, t *plan.Task) (stage, failures string, err error) {
	const mostLines = 30
	r := &flowRun{standing: standing{call: c}, ref: taskRef{p.ID, t.ID}}
	if err := r.load(p); err != nil {
		return "", "", err
	}
	errs := []string{t.Progress.Reason}
	if last := r.history.Last(); last.Status.Active() && r.definition.Stage(last.Stage) != nil {
		now := r.definition.Stage(last.Stage)
		dir, _, _ := c.codeOf(&p.Plan, t)
		prompt, _ := flow.Fill(now.Prompt, flow.Facts{ID: t.ID, Title: t.Title, Plan: p.ID, Worktree: dir}) // checked when the flow was read
		stage = fmt.Sprintf("Stage %s of flow %s, for the %s.\n%s", now.Name, last.Flow, now.Role, prompt)
		if failed := r.history.Failures(); len(failed) > 0 {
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
		if text = strings.TrimSpace(text); text != "" {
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
