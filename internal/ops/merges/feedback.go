package merges

import (
	"cmp"
	"errors"
	"slices"

	"lodestar/internal/forge"
	"lodestar/internal/ops"
	"lodestar/internal/ops/targets"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
)

// feedbackLabel marks a task that was made of a comment or a failed check on the plan's pull request.
const feedbackLabel = "feedback"

// Feedback is what came of a look at a plan's pull request.
type Feedback struct {
	// URL is empty unless the pull request is open.
	URL string
	// Added lists the tasks that were made.
	Added []string
	// Mended is true if the plan has tasks of feedback, and its branch has moved since it was proposed.
	Mended bool
}

// TakeFeedback makes tasks of what is new on a plan's pull request. A supervisor calls it.
var TakeFeedback = ops.Op[ops.PlanRequest, Feedback]{
	Info: ops.Info{Name: "run", Effect: ops.Writes},
	Func: func(c *ops.Call, req ops.PlanRequest) (Feedback, error) {
		if err := c.Identify(); err != nil {
			return Feedback{}, err
		}
		return takeFeedback(c, req.Plan)
	},
}

// takeFeedback adds a task for each new remark on the pull request, which makes a complete plan implementing again, and
// cancels those whose remark was settled before anyone began. Work goes on without a forge that does not answer.
func takeFeedback(c *ops.Call, planID string) (res Feedback, err error) {
	var known knownFeedback
	err = c.State.ViewPlan(planID, known.read)
	if err != nil || known.plan.Life.PullRequest == nil || known.plan.Life.State != plan.Implementing {
		return res, err
	}
	proposed := known.plan.Life.PullRequest
	tip, err := c.Workspace().Tip(known.plan.Branch())
	if err != nil {
		return res, err
	}
	found, err := askForge(c, &known, tip)
	if errors.Is(err, forge.ErrUnavailable) && c.Ctx.Err() == nil {
		c.Warn("the comments and checks of %s were not read: %v", proposed.URL, err)
		return res, nil
	}
	if err != nil {
		return res, err
	}
	if found.open {
		res.URL = proposed.URL
		res.Mended = len(known.tasks) > 0 && tip != proposed.Head
	}
	if len(found.tasks) == 0 && len(found.settled) == 0 {
		return res, nil
	}
	err = c.State.UpdatePlan(c.Ctx, planID, func(p *state.Plan) (err error) {
		res.Added, err = found.store(c, p)
		return err
	})
	return res, err
}

// findings is what has to change in a plan because of its pull request.
type findings struct {
	open  bool
	tasks []plan.Task
	// settled says, by a task's id, why it is no longer needed.
	settled map[string]string
}

// askForge compares the pull request with what the plan knows of it. Tip is that of the plan's branch here.
func askForge(c *ops.Call, known *knownFeedback, tip string) (*findings, error) {
	proposed := known.plan.Life.PullRequest
	host, err := targets.ForgeOf(c, known.plan.Life.Target)
	if err != nil {
		return nil, err
	}
	pr, err := host.View(c.Ctx, proposed.URL)
	if err != nil {
		return nil, err
	}
	found := &findings{open: pr.State == forge.Open, settled: map[string]string{}}
	if !found.open {
		for id := range known.tasks {
			found.settle(known, id, "the pull request is no longer open")
		}
		return found, nil
	}
	head := cmp.Or(pr.Head, proposed.Head)
	if err := state.CheckCommits(head); err != nil {
		return nil, errors.Join(forge.ErrUnavailable, err)
	}
	// What failed on an earlier commit may be mended already.
	overtaken, err := c.Workspace().IsAncestor(c.Ctx, head, tip)
	if err != nil {
		return nil, err
	}
	if head == tip || !overtaken {
		log := func(check forge.Check) string { return host.FailureText(c.Ctx, proposed.URL, check) }
		found.addChecks(known, head, pr.Checks, log)
	}
	comments, err := host.Comments(c.Ctx, proposed.URL)
	if err != nil {
		c.Warn("the comments on %s were not read: %v", proposed.URL, err)
		return found, c.Ctx.Err()
	}
	if strangers := found.addComments(known, comments); strangers > 0 {
		c.Warn("no task was made of %s on %s from outside the repository's team; a member can repeat what should be done",
			phrase.Count(strangers, "comment"), proposed.URL)
	}
	return found, nil
}

// settle notes that a task is no longer needed, if there is one that may be cancelled.
func (f *findings) settle(known *knownFeedback, id, why string) {
	if t := known.tasks[id]; t != nil && isDispensable(t) {
		f.settled[id] = why
	}
}

// isDispensable reports whether a task of feedback is held or was never begun, and no person has reopened it.
func isDispensable(t *plan.Task) bool {
	progress := t.Progress
	untouched := progress.Status == plan.Ready && progress.Start == nil && progress.Lease == nil
	return progress.Epoch == 0 && (untouched || progress.Status == plan.Blocked)
}

// store changes the plan, which another process or clone may have done meanwhile. It returns the tasks that it added.
func (f *findings) store(c *ops.Call, p *state.Plan) (added []string, err error) {
	if err := p.CanEdit(); err != nil {
		return nil, err
	}
	var known knownFeedback
	if err := known.read(p); err != nil {
		return nil, err
	}
	for _, t := range f.tasks {
		if known.has(t.ID) {
			continue
		}
		if err := p.Add(&t); err != nil {
			return nil, err
		}
		added = append(added, t.ID)
	}
	for id, t := range known.tasks {
		why := f.settled[id]
		if why == "" || !isDispensable(t) {
			continue
		}
		if err := t.Cancel(why); err != nil {
			return nil, err
		}
		if _, err := p.Save(t); err != nil {
			return nil, err
		}
		c.Warn("%s was cancelled: %s", id, why)
	}
	p.Describe(c.Event("", "take feedback on %s, with %s", p.ID, phrase.Count(len(added), "new task")))
	return added, nil
}

// knownFeedback is what a plan has made of its pull requests so far. The tasks are the only record of that.
type knownFeedback struct {
	plan  plan.Plan
	tasks map[string]*plan.Task
	// moved has the ids of the tasks that went to other plans.
	moved []string
}

func (k *knownFeedback) read(p *state.Plan) error {
	*k = knownFeedback{plan: p.Plan, tasks: map[string]*plan.Task{}}
	if p.Life.PullRequest == nil {
		return nil
	}
	for _, n := range p.Nodes() {
		if !feedbackID().MatchString(n.ID) {
			continue
		}
		t, err := p.Task(n.ID)
		if err != nil {
			return err
		}
		k.tasks[t.ID] = t
	}
	moved, err := p.MovedTasks()
	for _, t := range moved {
		k.moved = append(k.moved, t.ID)
	}
	return err
}

func (k *knownFeedback) has(id string) bool {
	return k.tasks[id] != nil || slices.Contains(k.moved, id)
}

// dropSettledFeedback keeps tasks of feedback that are no longer needed from holding up a merge.
func (m *merging) dropSettledFeedback() error {
	var known knownFeedback
	if err := m.State.ViewPlan(m.req.Plan, known.read); err != nil {
		return err
	}
	for _, t := range known.tasks {
		if isDispensable(t) && !m.req.DryRun {
			_, err := takeFeedback(m.Call, m.req.Plan)
			return err
		}
	}
	return nil
}

// reportFeedback takes the feedback on a pull request, if the merge has opened or updated one.
func (m *merging) reportFeedback() error {
	if m.res.PRURL == "" || m.res.State == plan.Merged || m.req.DryRun {
		return nil
	}
	feedback, err := takeFeedback(m.Call, m.plan.ID)
	if err != nil || len(feedback.Added) == 0 {
		return err
	}
	m.res.State = plan.Implementing
	m.res.NewTasks = feedback.Added
	m.Next = []ops.Next{m.Command("run", m.plan.ID)}
	return nil
}
