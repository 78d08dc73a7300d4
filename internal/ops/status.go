package ops

import (
	"errors"
	"slices"
	"time"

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
	// Agent is who is acting, and Holding what that agent has a lease on.
	Agent   *Agent  `json:"agent"`
	Holding []Claim `json:"holding"`
	// Plans lists open plans. OpenPlans counts them, and PastPlans the merged and abandoned ones.
	Plans     []PlanSummary `json:"plans"`
	OpenPlans int           `json:"open_plans"`
	PastPlans int           `json:"past_plans"`
	// Counts sums the tasks of the open plans.
	Counts state.Counts  `json:"counts"`
	Ready  []TaskSummary `json:"ready"`
	Claims []Claim       `json:"claims"`
	// Held tasks wait for a person's decision, and Unverified ones are done and wait to be verified.
	Held       []TaskSummary `json:"held"`
	Unverified []TaskSummary `json:"unverified"`
	// Needs is the first of what waits for a person.
	Needs []Need `json:"needs"`
	// Flows are those that are running or held.
	Flows    []FlowState `json:"flows"`
	Agents   []Agent     `json:"agents"`
	Markdown string      `json:"markdown,omitempty"`
}

// Status describes the repository.
var Status = Op[StatusRequest, StatusResult]{Info{
	Name: "status", Effect: Reads, Summary: "Show plans, tasks, agents and what to do next",
	Explain: `Lodestar lets agents share a plan's tasks in one git repository. The loop is: "agent join" once, then
"task claim --next", do the work, "task tick" each checklist item, and "task done".
Every command takes --json, and its "next" holds commands that run as printed.`,
}, func(c *call, req StatusRequest) (StatusResult, error) {
	res, err := c.status()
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
	statusClaims = 20
	statusAgents = 12
)

func (c *call) status() (res StatusResult, err error) {
	res = StatusResult{
		Holding: []Claim{}, Plans: []PlanSummary{}, Ready: []TaskSummary{}, Claims: []Claim{},
		Held: []TaskSummary{}, Unverified: []TaskSummary{}, Needs: []Need{}, Flows: []FlowState{}, Agents: []Agent{}, Now: time.Now().UTC().Truncate(time.Millisecond),
	}
	var join []Next
	switch err = c.identify(); {
	case errors.Is(err, state.ErrNotInitialized):
		c.suggest(c.cmd("init"), c.cmd("status", "--explain"), c.cmd("plan.add", "--explain"))
		return res, nil
	case hasCode(err, NotFound):
		c.warn("%v", err)
		join = Classify(err).next[len(Classify(err).next)-1:]
	case err != nil:
		return res, err
	case c.actor != nil:
		res.Agent = new(c.agentView(c.actor.Identity))
	default:
		if join = []Next{c.cmd("agent.join")}; hasCode(c.requireActor(), Ambiguous) {
			join = nil
		}
	}
	refs, past, err := c.state.CurrentPlanRefs()
	if err != nil {
		return res, err
	}
	res.Initialized, res.PastPlans = true, past
	asks := c.askNeeds()
	res.Needs = append(res.Needs, asks[:min(len(asks), statusNeeds)]...)
	ready := queue{limit: statusTasks}
	err = c.eachPlan(refs, func(p *state.Plan) error { return errors.Join(c.addPlan(&res, p), ready.add(c, p)) })
	if err != nil {
		return res, err
	}
	res.Ready = ready.best()
	if res.Agents, err = c.activeAgents(res.Claims); err != nil {
		return res, err
	}
	c.nextForStatus(res, join)
	return res, nil
}

func (c *call) addPlan(res *StatusResult, p *state.Plan) error {
	if p.Life.State.Over() {
		res.PastPlans++
		return nil
	}
	summary := planSummary(p)
	if p.IsBacklog() && summary.Counts.Total == 0 {
		return nil
	}
	if res.OpenPlans++; res.OpenPlans <= statusPlans {
		res.Plans = append(res.Plans, summary)
	}
	res.Counts.Add(summary.Counts)
	res.Holding = append(res.Holding, c.heldIn(p)...)
	for _, h := range p.LiveHolds() {
		if len(res.Claims) < statusClaims {
			res.Claims = append(res.Claims, c.claimView(p, h))
		}
	}
	flows, err := activeFlows(p, statusClaims-len(res.Flows))
	if res.Flows = append(res.Flows, flows...); err != nil {
		return err
	}
	if room := statusNeeds - len(res.Needs); room > 0 {
		needs, err := c.needs(p, statusTasks)
		if res.Needs = append(res.Needs, upTo(needs, room)...); err != nil {
			return err
		}
	}
	held, err := c.summaries(p, p.Held(statusTasks-len(res.Held)))
	if err != nil {
		return err
	}
	done, err := c.summaries(p, unverified(p, statusTasks-len(res.Unverified)))
	res.Held, res.Unverified = append(res.Held, held...), append(res.Unverified, done...)
	return err
}

// unverified returns some of the tasks that wait to be verified. A parent that is done through its children does not.
func unverified(p *state.Plan, limit int) []*plan.Node {
	return slices.DeleteFunc(p.WithStatus(plan.Done, limit), func(n *plan.Node) bool { return n.Stored != plan.Done })
}

// heldIn returns the acting agent's leases in a plan. One that ran out counts, since nobody has taken it.
func (c *call) heldIn(p *state.Plan) (claims []Claim) {
	for _, h := range p.Holds() {
		if h.Lease.Agent == c.actorID() {
			claims = append(claims, c.claimView(p, h))
		}
	}
	return claims
}

// holding returns the acting agent's leases in every open plan.
func (c *call) holding() (claims []Claim, err error) {
	err = c.eachOpenPlan(func(p *state.Plan) error {
		claims = append(claims, c.heldIn(p)...)
		return nil
	})
	return claims, err
}

// activeAgents returns a few agents that have not left, holders first.
func (c *call) activeAgents(claims []Claim) ([]Agent, error) {
	ids := []string{c.actorID()}
	for _, claim := range claims {
		ids = append(ids, claim.AgentID)
	}
	all, err := c.state.AgentIDs()
	ids = append(ids, c.state.RecentlyActive()...)
	agents := []Agent{}
	for i, id := range unique(append(ids, all...)) {
		if len(agents) == statusAgents || i == 4*statusAgents {
			break
		}
		if a, err := c.state.Agent(id); err == nil && a.Left.IsZero() {
			agents = append(agents, c.agentView(a.Identity))
		}
	}
	for _, claim := range claims {
		noteHolding(agents, claim.AgentID, claim.Ref())
	}
	return agents, err
}

// nextForStatus offers three to five commands, the most useful first.
func (c *call) nextForStatus(res StatusResult, join []Next) {
	next := join
	if len(res.Holding) > 0 {
		held := res.Holding[0]
		next = append(next, c.cmd("task.show", held.Ref()), c.cmd("task.renew", held.Ref(), "--lease", held.LeaseID))
	} else if len(res.Ready) > 0 && c.actor != nil {
		next = append(next, c.cmd("task.claim", c.asActor("--next", "--plan", res.Ready[0].Plan)...))
	}
	if len(res.Unverified) > 0 {
		next = append(next, c.cmd("task.show", res.Unverified[0].Ref()))
	}
	for _, p := range res.Plans {
		if p.State != plan.Implementing {
			next = append(next, c.nextForPlan(p)...)
		}
	}
	spare := []Next{c.cmd("task.next"), c.cmd("task.list"), c.cmd("plan.list")}
	if len(res.Plans) == 0 {
		spare = []Next{c.cmd("plan.add", "--explain"), c.cmd("task.create", "--explain"), c.cmd("plan.list")}
	}
	c.suggest(upTo(next, 5)...)
	c.suggest(spare[:max(0, 3-len(next))]...)
}
