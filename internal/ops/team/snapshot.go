package team

import (
	"maps"
	"slices"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/state"
	"lodestar/lease"
	"lodestar/plan"
)

// SnapshotRequest says what a team is doing.
type SnapshotRequest struct {
	Team Team
	// Busy maps the tasks that are being worked on to their leases, which are empty until they are granted.
	Busy map[string]string
	// Begun lists the tasks that the run has worked on.
	Begun []string
	// Room is how many more jobs the run may start.
	Room int
	// Fetch first asks the remote, in shared mode.
	Fetch bool
}

// Snapshot is what a supervisor decides on.
type Snapshot struct {
	ops.PlanSummary
	Spent ops.Spending
	// Next lists the best tasks to start, as many as there is room for.
	Next []string
	// Orphans are the team's leases that nobody works under, which an earlier supervisor left.
	Orphans []ops.Claim
	// Finished lists the tasks that are done and not verified.
	Finished []Finished
	// Verified lists the tasks that the run has begun and that are verified.
	Verified []string
	// Lost lists the busy tasks whose leases were taken away.
	Lost []string
	// Reported lists the busy tasks that their workers have marked done, or parked with a question.
	Reported []string
	// OthersUntil is set while others work on the plan: the earliest time at which one of their tasks may come free.
	OthersUntil time.Time
	Needs       []ops.Need
	// Left lists the backlog's tasks that the run has begun or was asked for, and has not brought to their end.
	Left []string
}

// Finished is a task that is done. Evidence changes when verifying it may have another outcome.
type Finished struct {
	Task, Evidence string
	// ForReview is set if only a person may verify it.
	ForReview bool
}

// LandingGrace is how long another clone is left to land a task that was done there, or to finish its merge.
const LandingGrace = 2 * time.Minute

// mostNeeds bounds the needs of each kind that a run lists.
const mostNeeds = 100

// TeamSnapshot looks at a plan for its supervisor.
var TeamSnapshot = teamOp(ops.Reads, takeSnapshot)

func takeSnapshot(c *ops.Call, req SnapshotRequest) (res Snapshot, err error) {
	if req.Fetch {
		if err := c.CatchUp(); err != nil {
			return res, err
		}
	}
	err = c.State.ViewPlan(req.Team.plan, func(p *state.Plan) (err error) {
		res.PlanSummary = ops.SummarizePlan(p)
		res.Spent, err = p.Usage(req.Team.task)
		if err != nil {
			return err
		}
		res.readLeases(c, p, req)
		res.Next = nextForTeam(c, p, req.Team, slices.Collect(maps.Keys(req.Busy)), req.Room)
		res.Needs, err = report.Needs(c, p, mostNeeds)
		if err != nil {
			return err
		}
		res.Needs = slices.DeleteFunc(res.Needs, func(need ops.Need) bool { return !req.Team.covers(need.TaskID) })
		res.Left = leftInBacklog(p, req)
		for _, task := range req.Begun {
			if n := p.Node(task); n != nil && n.Status() == plan.Verified {
				res.Verified = append(res.Verified, task)
			}
		}
		return res.readFinished(c, p, req)
	})
	return res, err
}

func (s *Snapshot) readLeases(c *ops.Call, p *state.Plan, req SnapshotRequest) {
	for _, h := range p.Leases() {
		if !req.Team.covers(h.Task) {
			continue
		}
		_, busy := req.Busy[h.Task]
		ours := !p.Foreign(h.Lease.ID) && req.Team.has(h.Lease.Agent)
		if ours && !busy {
			s.Orphans = append(s.Orphans, c.ClaimView(p, h))
		} else if !ours && p.LiveLease(h.Task) != nil && req.waitsFor(h.Task) {
			s.OthersUntil = ops.Sooner(s.OthersUntil, p.FreeAt(&h.Lease))
		}
	}
	for task, id := range req.Busy {
		switch {
		case id == "":
		case wasTakenAway(p, task, id):
			s.Lost = append(s.Lost, task)
		case wasReported(p, task):
			s.Reported = append(s.Reported, task)
		}
	}
}

// wasTakenAway reports whether a lease has ended against its holder's will, or its task is gone. A lease that the
// worker ended itself, by finishing, is no reason to stop it.
func wasTakenAway(p *state.Plan, task, leaseID string) bool {
	if live := p.LiveLease(task); live != nil && live.ID == leaseID {
		return false
	}
	t, err := p.Task(task)
	if err != nil {
		return true
	}
	return slices.ContainsFunc(t.Progress.Past, func(e lease.Ended) bool { return e.ID == leaseID && e.Lost })
}

// wasReported reports whether a task whose lease was not taken away needs its worker no longer.
func wasReported(p *state.Plan, task string) bool {
	n := p.Node(task)
	return n != nil && slices.Contains([]plan.Status{plan.Done, plan.Verified, plan.Blocked}, n.Stored)
}

func (s *Snapshot) readFinished(c *ops.Call, p *state.Plan, req SnapshotRequest) error {
	finished := ops.Unverified(p, p.Counts().Done)
	if req.Team.MergesTasks {
		finished = append(finished, report.VerifiedUnmerged(p)...)
	}
	for _, n := range finished {
		// A backlog task without a branch was done in someone's checkout, and is theirs to verify.
		if !req.Team.covers(n.ID) || p.IsBacklog() && !n.Unlanded {
			continue
		}
		t, err := p.Task(n.ID)
		if err != nil {
			return err
		}
		if _, ok := req.Busy[n.ID]; ok || t.Progress.Done == nil {
			continue
		}
		done := t.Progress.Done.At
		if doneElsewhere(p, t) && p.Now().Before(done.Add(LandingGrace)) {
			s.OthersUntil = ops.Sooner(s.OthersUntil, done.Add(LandingGrace))
			continue
		}
		evidence, err := evidenceOf(c, p, t)
		if err != nil {
			return err
		}
		s.Finished = append(s.Finished, Finished{n.ID, evidence, awaitsReview(t)})
	}
	return nil
}
