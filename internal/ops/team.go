package ops

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"lodestar/internal/flow"
	"lodestar/internal/gitcmd"
	"lodestar/internal/judge"
	"lodestar/internal/randid"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/plan"
	"lodestar/worktree"
)

// The operations named Team are a supervisor's, and no commands.

func teamOp[Req, Res any](effect Effect, run func(*call, Req) (Res, error)) *Op[Req, Res] {
	return &Op[Req, Res]{Info{Name: "run", Effect: effect}, func(c *call, req Req) (res Res, err error) {
		if err := c.identify(); err != nil {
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
	// Disband lets another supervisor take the plan.
	Disband func()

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
var TeamForm = teamOp(Writes, func(c *call, req TeamFormRequest) (team Team, err error) {
	config, err := c.open()
	if err = cmp.Or(err, c.catchUp()); err != nil {
		return team, err
	}
	err = c.state.ViewPlan(req.Plan, func(p *state.Plan) error {
		if p.IsBacklog() || p.Life.State == plan.Abandoned {
			return &plan.StateError{Plan: p.ID, State: p.Life.State}
		}
		return nil
	})
	if err != nil {
		return team, err
	}
	team = Team{Dir: c.runDir(req.Plan), Attempts: config.Flow.Attempts, Shared: c.state.Shared(), plan: req.Plan}
	for _, name := range req.Flows {
		_, definition, err := c.flowNamed(name)
		if err != nil {
			return team, err
		}
		slot := &team.TaskFlow
		if definition.For == flow.OnPlan {
			slot = &team.PlanFlow
		}
		if *slot != "" {
			return team, refuse(InvalidInput, "flows %s and %s both run on a %s: name one", *slot, name, definition.For)
		}
		*slot = name
	}
	for _, check := range config.ChecksAt(req.Plan, "", "") {
		for _, command := range (judge.Judge{Servers: config.LanguageServers}).Commands([]settings.Check{check}) {
			if err := c.requireTrust(command.Source, command.Run); err != nil {
				return team, err
			}
		}
		if check.Run != "" {
			team.Checks = append(team.Checks, check.Run)
		}
	}
	if gitcmd.ExitCode(c.git().Run(c.ctx, "var", "GIT_COMMITTER_IDENT")) > 0 {
		return team, worktree.ErrNoIdentity
	}
	tag, err := c.state.CloneTag()
	if err = cmp.Or(err, c.requireTrustedSetup()); err != nil {
		return team, err
	}
	unlock, free, err := c.state.Git.TryLock("run/" + req.Plan)
	if !free {
		return team, cmp.Or(err, error(refuse(Busy, "plan %s already has a supervisor in this clone", req.Plan).try(c.cmd("plan.show", req.Plan))))
	}
	team.Disband, team.clone = unlock, tag[1:]
	return team, nil
})

// Scratch is a checkout that nobody's work depends on.
type Scratch struct {
	Dir    string
	Remove func() error
}

// TeamScratch checks out the target branch apart from everyone's files, for the roles that write a plan.
var TeamScratch = teamOp(Writes, func(c *call, _ struct{}) (res Scratch, err error) {
	target, err := c.defaultTarget()
	if err != nil {
		return res, err
	}
	tip, err := c.tip(target)
	if tip == "" {
		return res, cmp.Or(err, error(refuse(BaseMissing, "branch %s has no commit to plan from: make a first commit on it", target)))
	}
	res.Dir = filepath.Join(c.worktreeRoot(), ".judge-"+randid.New(6))
	res.Remove, err = c.worktrees().Scratch(context.WithoutCancel(c.ctx), tip, res.Dir, c.includeFrom())
	return res, err
})

// Spending is what models' work has cost.
type Spending = state.Usage

// TeamSpendRequest is what a worker cost. The task is empty for work on the plan itself.
type TeamSpendRequest struct {
	Plan, Task string
	Spent      Spending
}

// TeamSpend adds to what a task and its plan have cost.
var TeamSpend = teamOp(Writes, func(c *call, req TeamSpendRequest) (struct{}, error) {
	return struct{}{}, c.state.UpdatePlan(c.ctx, req.Plan, func(p *state.Plan) error {
		p.Describe(c.event(req.Task, "spend %s on %s", Count(int(req.Spent.InputTokens+req.Spent.OutputTokens), "token"), cmp.Or(req.Task, p.ID)))
		return p.AddUsage(req.Task, req.Spent)
	})
})
