package team

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"lodestar/internal/flow"
	"lodestar/internal/gitcmd"
	"lodestar/internal/judge"
	"lodestar/internal/ops"
	"lodestar/internal/ops/flows"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/phrase"
	"lodestar/internal/randid"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/worktree"
)

// The operations named Team are a supervisor's, and no commands.

func teamOp[Req, Res any](effect ops.Effect, run func(*ops.Call, Req) (Res, error)) *ops.Op[Req, Res] {
	return &ops.Op[Req, Res]{Info: ops.Info{Name: "run", Effect: effect}, Func: func(c *ops.Call, req Req) (res Res, err error) {
		if err := c.Identify(); err != nil {
			return res, err
		}
		return run(c, req)
	}}
}

// TeamFormRequest names a plan, and the flows that a run means to use.
type TeamFormRequest struct {
	Plan  string
	Flows []string
}

// Team is a supervisor's hold on a plan, with what it has to know of the project.
type Team struct {
	// Dir is where the run keeps its local files.
	Dir string
	// Attempts is how often work may fail before it is held, and Checks are the commands that judge it.
	Attempts int
	Checks   []string
	Shared   bool
	// TaskFlow and PlanFlow are the requested flows, by what they run on.
	TaskFlow, PlanFlow string
	// Unlock lets another supervisor take the plan.
	Unlock func()

	plan, clone string
}

// Member returns the name of the team's nth agent. It is the same in every run of a clone, and in no other clone.
func (t Team) Member(n int) string { return fmt.Sprintf("%.24s-%d-%s", t.plan, n, t.clone) }

// has reports whether the agent with this id is one of the team's.
func (t Team) has(id string) bool {
	return strings.HasSuffix(state.Handle(id), "-"+t.clone)
}

// TeamForm makes the caller the plan's only supervisor in this clone. It refuses at once what would otherwise fail
// after a worker has been paid for.
var TeamForm = teamOp(ops.Writes, func(c *ops.Call, req TeamFormRequest) (team Team, err error) {
	config, err := c.Open()
	err = cmp.Or(err, c.CatchUp())
	if err != nil {
		return team, err
	}
	err = c.State.ViewPlan(req.Plan, func(p *state.Plan) error {
		if p.IsBacklog() || p.Life.State == plan.Abandoned {
			return &plan.StateError{Plan: p.ID, State: p.Life.State}
		}
		return nil
	})
	if err != nil {
		return team, err
	}
	team = Team{Dir: tasks.RunDir(c, req.Plan), Attempts: config.Flow.Attempts, Shared: c.State.Shared(), plan: req.Plan}
	for _, name := range req.Flows {
		_, definition, err := flows.FlowNamed(c, name)
		if err != nil {
			return team, err
		}
		slot := &team.TaskFlow
		if definition.For == flow.OnPlan {
			slot = &team.PlanFlow
		}
		if *slot != "" {
			return team, ops.Refuse(ops.InvalidInput, "flows %s and %s both run on a %s: name one", *slot, name, definition.For)
		}
		*slot = name
	}
	for _, check := range config.ChecksAt(req.Plan, "", "") {
		for _, command := range (judge.Judge{Servers: config.LanguageServers}).Commands([]settings.Check{check}) {
			if err := c.RequireTrust(command.Source, command.Run); err != nil {
				return team, err
			}
		}
		if check.Run != "" {
			team.Checks = append(team.Checks, check.Run)
		}
	}
	if gitcmd.ExitCode(c.Workspace().Git().Run(c.Ctx, "var", "GIT_COMMITTER_IDENT")) > 0 {
		return team, worktree.ErrNoIdentity
	}
	tag, err := c.State.CloneTag()
	err = cmp.Or(err, c.RequireTrustedSetup())
	if err != nil {
		return team, err
	}
	unlock, free, err := c.State.Git.TryLock("run/" + req.Plan)
	if !free {
		return team, cmp.Or(err, error(ops.Refuse(ops.Busy, "plan %s already has a supervisor in this clone", req.Plan).Try(c.Command("plan.show", req.Plan))))
	}
	team.Unlock, team.clone = unlock, tag[1:]
	return team, nil
})

// Scratch is a checkout that nobody's work depends on.
type Scratch struct {
	Dir    string
	Remove func() error
}

// TeamScratch checks out the target branch apart from everyone's files, for the roles that write a plan.
var TeamScratch = teamOp(ops.Writes, func(c *ops.Call, _ struct{}) (res Scratch, err error) {
	target, err := c.Workspace().DefaultTarget(c.Ctx)
	if err != nil {
		return res, err
	}
	tip, err := c.Workspace().Tip(target)
	if tip == "" {
		return res, cmp.Or(err, error(ops.Refuse(ops.BaseMissing, "branch %s has no commit to plan from: make a first commit on it", target)))
	}
	res.Dir = filepath.Join(c.Workspace().WorktreeRoot(), ".judge-"+randid.New(6))
	res.Remove, err = c.Workspace().Worktrees().Scratch(context.WithoutCancel(c.Ctx), tip, res.Dir, c.Workspace().IncludeFrom())
	return res, err
})

// TeamSpendRequest is what a worker cost. The task is empty for work on the plan itself.
type TeamSpendRequest struct {
	Plan, Task string
	Spent      ops.Spending
}

// TeamSpend adds to what a task and its plan have cost.
var TeamSpend = teamOp(ops.Writes, func(c *ops.Call, req TeamSpendRequest) (struct{}, error) {
	return struct{}{}, c.State.UpdatePlan(c.Ctx, req.Plan, func(p *state.Plan) error {
		p.Describe(c.Event(req.Task, "spend %s on %s", phrase.Count(int(req.Spent.InputTokens+req.Spent.OutputTokens), "token"), cmp.Or(req.Task, p.ID)))
		return p.AddUsage(req.Task, req.Spent)
	})
})
