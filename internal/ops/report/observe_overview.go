package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/flows"
	"lodestar/internal/state"
	"lodestar/plan"
)

// Overview is what a person in charge looks at first.
type Overview struct {
	Now time.Time `json:"now"`
	// Repository is the name of its directory.
	Repository string `json:"repository"`
	// Plans has the open plans, the furthest along first, and then some of the past ones. PastPlans counts those.
	Plans     []PlanRevision `json:"plans"`
	PastPlans int            `json:"past_plans"`
	// Agents has those that have not left, holders first.
	Agents []agents.Agent  `json:"agents"`
	Claims []ClaimProgress `json:"claims"`
	Flows  []ops.FlowState `json:"flows"`
	Needs  []ops.Need      `json:"needs"`
	// Warnings name what could not be read.
	Warnings []string `json:"warnings"`
}

// ClaimProgress is a task that is being worked on, with how far its checklist has come.
type ClaimProgress struct {
	ops.Claim
	// Ticked counts the items that are completed or deferred, and CurrentItem is the text of the first in progress.
	Items       int    `json:"items"`
	Ticked      int    `json:"ticked"`
	CurrentItem string `json:"current_item,omitempty"`
}

func claimProgress(c *ops.Call, p *state.Plan, h state.TaskLease) (ClaimProgress, error) {
	t, err := p.Task(h.Task)
	if err != nil {
		return ClaimProgress{}, err
	}
	claim := ClaimProgress{Claim: c.ClaimView(p, h), Items: len(t.Checklist)}
	claim.Ticked = claim.Items - len(t.Checklist.Unfinished())
	if i := slices.IndexFunc(t.Checklist, func(item plan.Item) bool { return item.State == plan.InProgress }); i >= 0 {
		claim.CurrentItem = t.Checklist[i].Text
	}
	return claim, nil
}

// PlanRevision is a plan at one commit of its ref.
type PlanRevision struct {
	ops.PlanSummary
	Revision string       `json:"revision"`
	Usage    ops.Spending `json:"usage,omitzero"`
}

func planRevision(p *state.Plan) (PlanRevision, error) {
	spent, err := p.Usage("")
	return PlanRevision{ops.SummarizePlan(p), string(p.Commit()), spent}, err
}

func confirmMerged(c *ops.Call, revisions []PlanRevision) error {
	summaries := make([]*ops.PlanSummary, len(revisions))
	for i := range revisions {
		summaries[i] = &revisions[i].PlanSummary
	}
	return c.ConfirmMerged(summaries...)
}

// Overview describes the whole repository.
func (o *Observer) Overview(ctx context.Context) (Overview, error) {
	const mostPast, mostNeeds = 50, 100
	return observe(ctx, o, func(c *ops.Call) (res Overview, err error) {
		res = Overview{Now: c.State.Now(), Repository: repositoryName(c), Needs: askNeeds(c)}
		current, past, err := c.State.CurrentPlanRefs()
		if err != nil {
			return res, err
		}
		all, err := c.State.PlanRefs()
		if err != nil {
			return res, err
		}
		over := slices.DeleteFunc(all, func(ref state.PlanRef) bool {
			return slices.ContainsFunc(current, func(open state.PlanRef) bool { return open.ID == ref.ID })
		})
		res.PastPlans = max(0, past-mostPast)
		shown := slices.Concat(current, lists.UpTo(over, mostPast))
		err = c.EachPlan(shown, func(p *state.Plan) error { return res.add(c, p, mostNeeds) })
		if err != nil {
			return res, err
		}
		if err := confirmMerged(c, res.Plans); err != nil {
			return res, err
		}
		slices.SortStableFunc(res.Plans, func(a, b PlanRevision) int { return cmp.Compare(attention(a), attention(b)) })
		everyone, err := agents.All(c)
		if err != nil {
			return res, err
		}
		res.Agents = slices.DeleteFunc(everyone, func(a agents.Agent) bool { return a.Left })
		for _, claim := range res.Claims {
			agents.AddTask(res.Agents, claim.AgentID, claim.Ref())
		}
		slices.SortStableFunc(res.Agents, holdersFirst)
		res.Plans = lists.OrEmpty(res.Plans)
		res.Claims = lists.OrEmpty(res.Claims)
		res.Flows = lists.OrEmpty(res.Flows)
		res.Needs = lists.OrEmpty(res.Needs)
		res.Warnings = lists.OrEmpty(c.Warnings)
		return res, nil
	})
}

// holdersFirst puts agents that have a task before those that have none, however many they have.
func holdersFirst(a, b agents.Agent) int {
	return cmp.Compare(min(1, len(b.Tasks)), min(1, len(a.Tasks)))
}

func (o *Overview) add(c *ops.Call, p *state.Plan, mostNeeds int) error {
	revision, err := planRevision(p)
	if err != nil || p.IsBacklog() && revision.Counts.Total == 0 {
		return err
	}
	o.Plans = append(o.Plans, revision)
	if p.Life.State.Over() {
		o.PastPlans++
		return nil
	}
	for _, h := range p.LiveLeases() {
		claim, err := claimProgress(c, p, h)
		if err != nil {
			return err
		}
		o.Claims = append(o.Claims, claim)
	}
	active, err := flows.ActiveFlows(p, mostNeeds)
	if err != nil {
		return err
	}
	o.Flows = append(o.Flows, active...)
	needs, err := Needs(c, p, mostNeeds)
	o.Needs = append(o.Needs, needs...)
	return err
}

// attention orders plans by how likely someone is looking for them.
func attention(p PlanRevision) int {
	const backlog plan.State = ""
	order := []plan.State{
		plan.Implementing, plan.Merging, plan.Complete, plan.Paused, plan.Validated, plan.Draft,
		backlog, plan.Merged, plan.Abandoned,
	}
	if p.ID == plan.BacklogID {
		return slices.Index(order, backlog)
	}
	return slices.Index(order, p.State)
}
