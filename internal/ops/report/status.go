package report

import (
	"errors"
	"slices"
	"time"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/flows"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/state"
	"lodestar/plan"
)

// StatusRequest asks for the state of the whole repository.
type StatusRequest struct {
	Markdown bool `json:"markdown,omitempty" jsonschema:"print it as Markdown, for a CI job's summary"`
}

// StatusResult is the state of the whole repository. Its lists are short: the counts are complete.
type StatusResult struct {
	Initialized bool      `json:"initialized"`
	Now         time.Time `json:"now,omitzero"`
	// Remote is set in shared mode, and in a clone that has synced.
	Remote *RemoteView `json:"remote,omitempty"`
	// Agent is who is acting, and Holding what that agent has a lease on.
	Agent   *agents.Agent `json:"agent"`
	Holding []ops.Claim   `json:"holding"`
	// Plans lists open plans. OpenPlans counts them, and PastPlans the merged and abandoned ones.
	Plans     []ops.PlanSummary `json:"plans"`
	OpenPlans int               `json:"open_plans"`
	PastPlans int               `json:"past_plans"`
	// Counts sums the tasks of the open plans.
	Counts state.Counts      `json:"counts"`
	Ready  []ops.TaskSummary `json:"ready"`
	Claims []ops.Claim       `json:"claims"`
	// Held tasks wait for a person's decision, and Unverified ones are done and wait to be verified.
	Held       []ops.TaskSummary `json:"held"`
	Unverified []ops.TaskSummary `json:"unverified"`
	// Landings is the queue of landings in this clone, from its head.
	Landings []landings.QueuedTask `json:"landings,omitempty"`
	// Needs is the first of what waits for a person.
	Needs []ops.Need `json:"needs"`
	// Flows are those that are running or held.
	Flows    []ops.FlowState `json:"flows"`
	Agents   []agents.Agent  `json:"agents"`
	Markdown string          `json:"markdown,omitempty"`
}

// Status describes the repository.
var Status = ops.Op[StatusRequest, StatusResult]{Info: ops.Info{
	Name: "status", Effect: ops.Reads, Summary: "Show plans, tasks, agents and what to do next",
	Explain: `Lodestar lets agents share a plan's tasks in one git repository.
A person starts or resumes the work with "run", settles what waits with "review", and ends with "merge".
An agent's loop is: "agent join" once, then "task claim --next", do the work, "task tick" each checklist item, and "task done".
Every command takes --json, and its "next" holds commands that run as printed.`,
}, Func: func(c *ops.Call, req StatusRequest) (StatusResult, error) {
	res, err := status(c)
	if req.Markdown {
		res.Markdown = res.markdown()
	}
	return res, err
}}

// The lengths of the lists in a status.
const (
	statusPlans  = 10
	statusTasks  = 3
	statusNeeds  = 6
	StatusClaims = 20
	statusAgents = 12
)

func status(c *ops.Call) (res StatusResult, err error) {
	res = StatusResult{
		Holding: []ops.Claim{}, Plans: []ops.PlanSummary{}, Ready: []ops.TaskSummary{}, Claims: []ops.Claim{},
		Held: []ops.TaskSummary{}, Unverified: []ops.TaskSummary{}, Needs: []ops.Need{}, Flows: []ops.FlowState{},
		Agents: []agents.Agent{}, Now: c.Now(),
	}
	var join []ops.Next
	err = c.Identify()
	switch {
	case errors.Is(err, state.ErrNotInitialized):
		c.Suggest(c.Command("init"), c.Command("status", "--explain"), c.Command("plan.add", "--explain"),
			c.Command("run", "--explain"))
		return res, nil
	case ops.HasCode(err, ops.NotFound):
		c.Warn("%v", err)
		join = ops.Classify(err).Hints[len(ops.Classify(err).Hints)-1:]
	case err != nil:
		return res, err
	case c.Actor != nil:
		res.Agent = new(agents.View(c, c.Actor.Identity))
	default:
		join = []ops.Next{c.Command("agent.join")}
		if ops.HasCode(c.RequireActor(), ops.Ambiguous) {
			join = nil
		}
	}
	refs, past, err := c.State.CurrentPlanRefs()
	if err != nil {
		return res, err
	}
	res.Initialized, res.PastPlans = true, past
	res.Remote = remoteView(c)
	asks := askNeeds(c)
	res.Needs = append(res.Needs, asks[:min(len(asks), statusNeeds)]...)
	ready := tasks.Queue{Limit: statusTasks}
	err = c.EachPlan(refs, func(p *state.Plan) error { return errors.Join(addPlan(c, &res, p), ready.Add(c, p)) })
	if err != nil {
		return res, err
	}
	res.Ready = ready.Best()
	res.Agents, err = activeAgents(c, res.Claims)
	if err != nil {
		return res, err
	}
	nextForStatus(c, res, join)
	return res, nil
}

func addPlan(c *ops.Call, res *StatusResult, p *state.Plan) error {
	if p.Life.State.Over() {
		res.PastPlans++
		return nil
	}
	summary := ops.SummarizePlan(p)
	if p.IsBacklog() && summary.Counts.Total == 0 {
		return nil
	}
	res.OpenPlans++
	if res.OpenPlans <= statusPlans {
		res.Plans = append(res.Plans, summary)
	}
	res.Counts.Add(summary.Counts)
	res.Holding = append(res.Holding, c.LeasesIn(p)...)
	queue := landings.LandingQueue(c, p)
	res.Landings = append(res.Landings, queue...)
	for _, h := range p.LiveLeases() {
		if len(res.Claims) < StatusClaims {
			res.Claims = append(res.Claims, c.ClaimView(p, h))
		}
	}
	flows, err := flows.ActiveFlows(p, StatusClaims-len(res.Flows))
	res.Flows = append(res.Flows, flows...)
	if err != nil {
		return err
	}
	if room := statusNeeds - len(res.Needs); room > 0 {
		needs, err := Needs(c, p, statusTasks)
		needs = slices.DeleteFunc(needs, func(need ops.Need) bool {
			return slices.ContainsFunc(queue, func(t landings.QueuedTask) bool { return t.TaskID == need.TaskID })
		})
		res.Needs = append(res.Needs, lists.UpTo(needs, room)...)
		if err != nil {
			return err
		}
	}
	held, err := c.TaskSummaries(p, p.Held(statusTasks-len(res.Held)))
	if err != nil {
		return err
	}
	done, err := c.TaskSummaries(p, ops.Unverified(p, statusTasks-len(res.Unverified)))
	res.Held, res.Unverified = append(res.Held, held...), append(res.Unverified, done...)
	return err
}

// activeAgents returns a few agents that have not left, holders first.
func activeAgents(c *ops.Call, claims []ops.Claim) ([]agents.Agent, error) {
	ids := []string{c.ActorID()}
	for _, claim := range claims {
		ids = append(ids, claim.AgentID)
	}
	all, err := c.State.AgentIDs()
	ids = append(ids, c.State.RecentlyActive()...)
	roster := []agents.Agent{}
	for i, id := range lists.Unique(append(ids, all...)) {
		if len(roster) == statusAgents || i == 4*statusAgents {
			break
		}
		if a, err := c.State.Agent(id); err == nil && a.Left.IsZero() {
			roster = append(roster, agents.View(c, a.Identity))
		}
	}
	for _, claim := range claims {
		agents.AddTask(roster, claim.AgentID, claim.Ref())
	}
	return roster, err
}

// nextForStatus offers three to five commands, the most useful first.
func nextForStatus(c *ops.Call, res StatusResult, join []ops.Next) {
	var next []ops.Next
	// While something waits for a person, it is most likely a person who asks.
	if len(res.Needs) == 0 {
		next, join = join, nil
	}
	if len(res.Holding) > 0 {
		held := res.Holding[0]
		next = append(next, c.Command("task.show", held.Ref()), c.Command("task.renew", held.Ref(), "--lease", held.LeaseID))
	} else if len(res.Ready) > 0 && c.Actor != nil {
		next = append(next, c.Command("task.claim", c.AsActor("--next", "--plan", res.Ready[0].Plan)...))
		if res.Ready[0].Plan == plan.BacklogID {
			next = append(next, c.Command("task.claim", c.AsActor(res.Ready[0].Ref(), "--worktree")...))
		}
	}
	isTaskToMerge := func(need ops.Need) bool { return need.Kind == ops.NeedMerge && need.TaskID != "" }
	if at := slices.IndexFunc(res.Needs, isTaskToMerge); at >= 0 {
		next = append(next, c.Command("merge", ops.TaskRef{Plan: res.Needs[at].Plan, Task: res.Needs[at].TaskID}.String()))
	}
	if slices.ContainsFunc(res.Needs, func(need ops.Need) bool { return need.Intent == "task.approve" }) {
		next = append(next, c.Command("review"))
	} else if len(res.Unverified) > 0 {
		next = append(next, c.Command("task.show", res.Unverified[0].Ref()))
	}
	for _, p := range res.Plans {
		if p.State != plan.Implementing {
			next = append(next, plans.NextForPlan(c, p)...)
		}
	}
	next = append(next, join...)
	if c.Actor == nil && len(res.Ready) > 0 && len(res.Claims) == 0 && res.Ready[0].Plan != plan.BacklogID {
		next = append(next, c.Command("run", "--explain")) // nobody is at work, as after an interrupted run
	}
	spare := []ops.Next{c.Command("task.next"), c.Command("task.list"), c.Command("plan.list")}
	if len(res.Plans) == 0 {
		spare = []ops.Next{c.Command("plan.add", "--explain"), c.Command("task.create", "--explain"), c.Command("plan.list")}
	}
	c.Suggest(lists.UpTo(next, 5)...)
	c.Suggest(spare[:max(0, 3-len(next))]...)
}
