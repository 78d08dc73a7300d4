package report

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/ask"
	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/flows"
	"lodestar/internal/state"
	"lodestar/plan"
)

// Observer reads a repository for the live views. It writes nothing, and is safe for concurrent use.
type Observer struct {
	env ops.Env

	// timelines has each plan's history as far as it was read.
	reading   sync.Mutex
	timelines map[string]*timeline
}

// Observe opens the repository at env.Dir, in which Lodestar has to be set up.
func Observe(ctx context.Context, env ops.Env) (*Observer, error) {
	o := &Observer{env: ops.Env{Dir: env.Dir, Elsewhere: true}, timelines: map[string]*timeline{}}
	o.env.Git, _ = ops.OpenLasting(env.Dir) // the first read says why it does not open
	if _, err := observe(ctx, o, func(*ops.Call) (struct{}, error) { return struct{}{}, nil }); err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

// Close closes the repository.
func (o *Observer) Close() {
	if o.env.Git != nil {
		_ = o.env.Git.Close() // nothing was written
	}
}

// observe runs a read as an operation. Its error is an *Error.
func observe[Res any](ctx context.Context, o *Observer, read func(*ops.Call) (Res, error)) (res Res, err error) {
	op := ops.Op[struct{}, Res]{Info: ops.Info{Name: "status"}, Func: func(c *ops.Call, _ struct{}) (res Res, err error) {
		if err := c.Identify(); err != nil {
			return res, err
		}
		return read(c)
	}}
	reply := op.Do(ctx, o.env, struct{}{})
	if !reply.OK {
		return res, reply.Error
	}
	return *reply.Data, nil
}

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
	Claims []ops.Claim     `json:"claims"`
	Flows  []ops.FlowState `json:"flows"`
	Needs  []ops.Need      `json:"needs"`
	// Warnings name what could not be read.
	Warnings []string `json:"warnings"`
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
		slices.SortStableFunc(res.Plans, func(a, b PlanRevision) int { return cmp.Compare(attention(a), attention(b)) })
		everyone, err := agents.AllAgents(c)
		if err != nil {
			return res, err
		}
		res.Agents = slices.DeleteFunc(everyone, func(a agents.Agent) bool { return a.Left })
		for _, claim := range res.Claims {
			agents.NoteHolding(res.Agents, claim.AgentID, claim.Ref())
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
	for _, h := range p.LiveHolds() {
		o.Claims = append(o.Claims, ops.Claim{TaskID: h.Task, Plan: p.ID, Title: h.Title, Lease: c.LeaseView(h.Lease)})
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

// Changes returns a channel that receives soon after anything that an Observer shows may have changed: a ref, an
// agent's activity, a worker's ask, or a lease that ran out. Signals are coalesced. It is closed when ctx ends.
func (o *Observer) Changes(ctx context.Context) (<-chan struct{}, error) {
	// Activity is written by renaming a file, which changes its directory's time. Looking costs one system call.
	const pollEvery = 250 * time.Millisecond
	const debounce = 40 * time.Millisecond
	moved, err := o.env.Git.Watch(ctx, state.RefPrefix)
	if err != nil {
		return nil, err
	}
	activity := func() time.Time {
		if info, err := os.Stat(state.New(o.env.Git).ActivityDir()); err == nil {
			return info.ModTime()
		}
		return time.Time{}
	}
	// An ask also ends by its worker's death, which changes no file.
	asks := ask.In(o.env.Git.LocalDir()).Open
	changes := make(chan struct{}, 1)
	active, asked, expiry := activity(), asks(), o.nextExpiry(ctx)
	go func() {
		defer close(changes)
		tick := time.Tick(pollEvery)
		for {
			select {
			case <-ctx.Done():
				return
			case <-moved:
				time.Sleep(debounce) // writes come in bursts
			case now := <-tick:
				expired := !expiry.IsZero() && !now.Before(expiry)
				if !expired && activity().Equal(active) && slices.Equal(asks(), asked) {
					continue
				}
			}
			active, asked, expiry = activity(), asks(), o.nextExpiry(ctx)
			select {
			case changes <- struct{}{}:
			default:
			}
		}
	}()
	return changes, nil
}

// nextExpiry returns when the first live lease runs out, or the zero time.
func (o *Observer) nextExpiry(ctx context.Context) time.Time {
	// Whoever reads next is told of an error.
	first, _ := observe(ctx, o, func(c *ops.Call) (first time.Time, err error) {
		err = c.EachOpenPlan(func(p *state.Plan) error {
			for _, h := range p.LiveHolds() {
				if at := p.FreeAt(&h.Lease); first.IsZero() || at.Before(first) {
					first = at
				}
			}
			return nil
		})
		return first, err
	})
	return first
}

// viewPlanAt views a plan as it is, or with a revision as it was then, with the leases that were live.
func viewPlanAt(c *ops.Call, id, revision string, fn func(*state.Plan) error) error {
	if revision == "" {
		return c.State.ViewPlan(id, fn)
	}
	unknown := ops.Refuse(ops.NotFound, "plan %s has no revision %q", id, revision)
	if plan.CheckID(id) != nil || state.CheckCommits(revision) != nil {
		return unknown
	}
	for commit, err := range c.State.Git.Log(gitstore.Hash(revision), "") {
		if err == nil {
			c.State.Now = commit.Time.UTC
			err = c.State.ViewPlanAt(id, commit.Hash, fn)
		}
		if commit.Hash == "" || ops.IsError[*state.DamagedError](err) {
			break
		}
		return err
	}
	return unknown
}
