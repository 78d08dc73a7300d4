package team

import (
	"fmt"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/agentcmd"
	"lodestar/internal/flow"
	"lodestar/internal/judge"
	"lodestar/internal/ops"
	"lodestar/internal/ops/flows"
	"lodestar/internal/ops/landings"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/plan"
)

// teamOp declares an operation of a supervisor, which is recorded as lodestar run and is no command of its own.
func teamOp[Req, Res any](effect ops.Effect, run func(*ops.Call, Req) (Res, error)) *ops.Op[Req, Res] {
	identified := func(c *ops.Call, req Req) (res Res, err error) {
		if err := c.Identify(); err != nil {
			return res, err
		}
		return run(c, req)
	}
	return &ops.Op[Req, Res]{Info: ops.Info{Name: "run", Effect: effect}, Func: identified}
}

// FormRequest names a plan, and the flows that a run means to use.
type FormRequest struct {
	Plan  string
	Flows []string
	// Task, if set, is the only task of the backlog to work on.
	Task string
	// Merge says that the run merges what it has finished.
	Merge bool
	// Strict leaves workers only the checks, reading git, and reporting.
	Strict bool
}

// Team is a supervisor's lock on a plan, with what it has to know of the project.
type Team struct {
	// Dir is where the run keeps its local files.
	Dir string
	// Attempts is how often work may fail before it is held, and Checks are the commands that judge it.
	Attempts int
	Checks   []string
	Shared   bool
	// Permissions say what else a worker may do.
	Permissions agentcmd.Permissions
	// TaskFlow and PlanFlow are the requested flows, by what they run on.
	TaskFlow, PlanFlow string
	// Unlock lets another supervisor take the plan.
	Unlock func()

	// MergesTasks is set if each task is merged once it is verified, as a backlog task can be.
	MergesTasks bool
	// ResumesMerge is set if the plan was being merged when the run began, by a commit that this clone has.
	ResumesMerge bool

	plan, task, clone string
}

// Member returns the name of the team's nth agent. It is the same in every run of a clone, and in no other clone.
func (t Team) Member(n int) string { return fmt.Sprintf("%.24s-%d-%s", t.plan, n, t.clone) }

// has reports whether the agent with this id is one of the team's.
func (t Team) has(id string) bool {
	return strings.HasSuffix(state.Handle(id), "-"+t.clone)
}

// TeamForm makes the caller the plan's only supervisor in this clone. It refuses at once what would otherwise fail
// after a worker has been paid for.
var TeamForm = teamOp(ops.Writes, form)

func form(c *ops.Call, req FormRequest) (Team, error) {
	config, err := c.Open()
	if err != nil {
		return Team{}, err
	}
	if err := c.CatchUp(); err != nil {
		return Team{}, err
	}
	if err := c.State.ViewPlan(req.Plan, requireRunnable); err != nil {
		return Team{}, err
	}
	team := Team{
		Dir: landings.RunDir(c, req.Plan), Attempts: config.Flow.Attempts, Shared: c.State.Shared(), plan: req.Plan,
	}
	if err := c.State.ViewPlan(req.Plan, func(p *state.Plan) error { return team.noteMerge(c, p) }); err != nil {
		return Team{}, err
	}
	for _, name := range req.Flows {
		if err := team.useFlow(c, name); err != nil {
			return Team{}, err
		}
	}
	if err := team.useBacklog(c, req); err != nil {
		return Team{}, err
	}
	checker := judge.Judge{Servers: config.LanguageServers}
	for _, check := range config.ChecksAt(req.Plan, "", "") {
		for _, command := range checker.Commands([]settings.Check{check}) {
			if err := c.RequireTrust(command.Source, command.Run); err != nil {
				return Team{}, err
			}
		}
		if check.Run != "" {
			team.Checks = append(team.Checks, check.Run)
		}
	}
	if err := team.permit(c, config.Worker, req.Strict); err != nil {
		return Team{}, err
	}
	if err := c.Workspace().RequireCommitter(c.Ctx); err != nil {
		return Team{}, err
	}
	tag, err := c.State.CloneTag()
	if err != nil {
		return Team{}, err
	}
	team.clone = tag[1:]
	if err := c.RequireTrustedSetup(); err != nil {
		return Team{}, err
	}
	unlock, free, err := c.State.Git.TryLock("run/" + req.Plan)
	if err != nil {
		return Team{}, err
	}
	if !free {
		busy := ops.Refuse(ops.Busy, "plan %s is already being run in this clone", req.Plan)
		return Team{}, busy.Try(c.Command("plan.show", req.Plan))
	}
	team.Unlock = unlock
	return team, nil
}

func requireRunnable(p *state.Plan) error {
	if p.Life.State == plan.Abandoned {
		return &plan.StateError{Plan: p.ID, State: p.Life.State}
	}
	return nil
}

func (t *Team) noteMerge(c *ops.Call, p *state.Plan) (err error) {
	if move := p.Life.Move; p.Life.State == plan.Merging && move != nil {
		t.ResumesMerge, err = c.State.Git.Has(gitstore.Hash(move.New))
	}
	return err
}

// useFlow makes a flow the team's for tasks or for the plan, whichever it runs on.
func (t *Team) useFlow(c *ops.Call, name string) error {
	_, definition, err := flows.Named(c, name)
	if err != nil {
		return err
	}
	slot := &t.TaskFlow
	if definition.For == flow.OnPlan {
		slot = &t.PlanFlow
	}
	if *slot != "" {
		return ops.Refuse(ops.InvalidInput, "flows %s and %s both run on a %s: name one", *slot, name, definition.For)
	}
	*slot = name
	return nil
}
