package runner

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"lodestar/internal/agentcmd"
	"lodestar/internal/ops"
	"lodestar/internal/process"
)

// Request is what a run is asked to do. Its tags are those of an operation's request.
type Request struct {
	Plan    string   `json:"plan,omitempty" cli:"arg" jsonschema:"a plan's file or id, backlog, or backlog/TASK"`
	Command []string `json:"command,omitempty" cli:"rest" jsonschema:"a command to run as the agent, instead of --host"`

	Jobs     *int     `json:"jobs,omitempty" jsonschema:"how many workers run at once; 2 by default"`
	Host     string   `json:"host,omitempty" jsonschema:"the agent program that works: claude, codex, gemini, opencode, copilot, or builtin for an API key alone"`
	HostArgs []string `json:"host_args,omitempty" flag:"host-arg" jsonschema:"a further argument for --host's program, or HOST=ARG for a role's"`
	Roles    []string `json:"roles,omitempty" flag:"role" value:"ROLE=WORKER" jsonschema:"a host or a command that works for a flow's role, or on tasks labelled role:ROLE"`
	Flows    []string `json:"flows,omitempty" flag:"flow" jsonschema:"a flow for each task, or one for the plan once it is complete"`
	Merge    bool     `json:"merge,omitempty" jsonschema:"merge the plan into its target branch at the end, or each backlog task once it is verified"`
	Review   bool     `json:"review,omitempty" jsonschema:"have a person review each task before its work reaches the plan's branch; implies --wait"`

	Permissions string `json:"permissions,omitempty" value:"project|strict" jsonschema:"what a host's worker may run: the project's tools, by default, or with strict only the checks"`

	Goal string `json:"goal,omitempty" cli:"text" jsonschema:"first write a plan for this goal, with the plan flow"`
	Yes  bool   `json:"yes,omitempty" jsonschema:"start the plan for a goal or a file without asking, and adopt the commands that are proposed for a file"`
	Wait bool   `json:"wait,omitempty" jsonschema:"when all that is left needs a person, wait instead of exiting"`

	Attempts     *int   `json:"attempts,omitempty" jsonschema:"failures after which a task waits for a person; by default the setting flow.attempts"`
	Budget       string `json:"budget,omitempty" value:"DOLLARS" jsonschema:"stop once the plan has cost this many US dollars"`
	BudgetTokens *int   `json:"budget_tokens,omitempty" jsonschema:"stop once the plan has used this many tokens"`
	Timeout      string `json:"timeout,omitempty" value:"DURATION" jsonschema:"hold a task once its workers have run this long; 2h by default, 0 for no limit"`
	Silence      string `json:"silence,omitempty" value:"DURATION" jsonschema:"restart a worker that prints nothing for this long; 20m by default, 0 for no limit"`
	LimitWait    string `json:"limit_wait,omitempty" value:"DURATION" jsonschema:"the first wait after a usage limit whose end is not known; 1m by default"`
}

// The values of --permissions.
const (
	projectPermissions = "project"
	strictPermissions  = "strict"
)

// options is a request that has been checked.
type options struct {
	Request
	jobs                        int
	dollars                     float64
	timeout, silence, limitWait time.Duration
	// workers has the worker of each role, and under "" that of any other.
	workers map[string]worker
}

// worker is a host with the user's arguments for it.
type worker struct {
	agentcmd.Host
	args []string
}

func (w worker) kind() ops.WorkerKind {
	if _, isCommand := w.Host.(agentcmd.Command); isCommand {
		return ops.CommandWorker
	}
	return ops.HostWorker
}

func refusal(code ops.Code, format string, args ...any) *ops.Error {
	return &ops.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Check refuses a request that Run would refuse whatever the repository holds.
func (req Request) Check(dir string) error {
	_, err := req.check(dir)
	return err
}

func (req Request) check(dir string) (o options, err error) {
	o = options{Request: req, jobs: *cmp.Or(req.Jobs, new(2))}
	o.Wait = req.Wait || req.Review
	if req.Plan == "" && req.Goal == "" {
		return o, refusal(ops.Usage, "name a plan to run, by its file or its id, or give a --goal")
	}
	for flag, n := range map[string]*int{"jobs": req.Jobs, "attempts": req.Attempts, "budget-tokens": req.BudgetTokens} {
		if n != nil && *n < 1 {
			return o, refusal(ops.InvalidInput, "--%s has to be at least 1", flag)
		}
	}
	if !slices.Contains([]string{"", projectPermissions, strictPermissions}, req.Permissions) {
		return o, refusal(ops.InvalidInput, "--permissions is project or strict, not %q", req.Permissions)
	}
	if req.Budget != "" {
		o.dollars, err = strconv.ParseFloat(strings.TrimPrefix(req.Budget, "$"), 64)
		if err != nil || o.dollars <= 0 || math.IsInf(o.dollars, 0) || math.IsNaN(o.dollars) {
			return o, refusal(ops.InvalidInput, "budget %q is not an amount of US dollars such as 5 or 0.50", req.Budget)
		}
	}
	o.timeout, err = ops.Duration("timeout", cmp.Or(req.Timeout, "2h"))
	if err != nil {
		return o, err
	}
	o.silence, err = ops.Duration("silence", cmp.Or(req.Silence, "20m"))
	if err != nil {
		return o, err
	}
	o.limitWait, err = ops.Duration("limit-wait", cmp.Or(req.LimitWait, "1m"))
	if err != nil {
		return o, err
	}
	if o.limitWait == 0 {
		return o, refusal(ops.InvalidInput, "--limit-wait has to be more than 0")
	}
	o.workers, err = req.chooseWorkers(dir)
	return o, err
}

func (req Request) chooseWorkers(dir string) (map[string]worker, error) {
	var names []string
	for _, host := range agentcmd.Hosts() {
		names = append(names, host.Name())
	}
	hosts := map[string]agentcmd.Host{"": agentcmd.Named(req.Host)}
	switch {
	case (req.Host == "") == (len(req.Command) == 0):
		const format = "name the agent program once: either --host with one of %s, or a command after --"
		return nil, refusal(ops.Usage, format, strings.Join(names, ", "))
	case req.Host == "":
		hosts[""] = agentcmd.Command(slices.Concat([]string{located(req.Command[0], dir)}, req.Command[1:]))
	case hosts[""] == nil:
		return nil, refusal(ops.InvalidInput, "host %q is not one of %s", req.Host, strings.Join(names, ", "))
	}
	for _, pair := range req.Roles {
		role, given, _ := strings.Cut(pair, "=")
		if role == "" || strings.TrimSpace(given) == "" {
			return nil, refusal(ops.InvalidInput, "role %q is not ROLE=HOST or ROLE=COMMAND", pair)
		}
		hosts[strings.ToLower(role)] = hostOrCommand(given, dir)
	}
	workers := map[string]worker{}
	for _, role := range slices.Sorted(maps.Keys(hosts)) {
		w := worker{Host: hosts[role]}
		if _, err := process.LookPath(w.Program()); err != nil {
			return nil, refusal(ops.NotFound, "cannot start the agent program: %v", err)
		}
		for _, arg := range req.HostArgs {
			if name, rest, _ := strings.Cut(arg, "="); name == w.Name() {
				w.args = append(w.args, rest)
			} else if w.Name() == req.Host && !slices.Contains(names, name) {
				w.args = append(w.args, arg)
			}
		}
		workers[role] = w
	}
	return workers, nil
}

// hostOrCommand reads a role's worker. A single word needs no shell, and so a misspelt host is found at once.
func hostOrCommand(given, dir string) agentcmd.Host {
	if host := agentcmd.Named(given); host != nil {
		return host
	}
	if strings.ContainsAny(given, " \t\n$~;|&<>()`'\"") {
		return agentcmd.Command{"sh", "-c", given}
	}
	return agentcmd.Command{located(given, dir)}
}

// located makes a program's relative path absolute, since workers start in other directories.
func located(program, dir string) string {
	if filepath.Base(program) == program || filepath.IsAbs(program) {
		return program
	}
	path, _ := filepath.Abs(filepath.Join(dir, program)) // the search for the program reports a failure
	return path
}

// workerFor returns the worker of the first of these roles that has one.
func (o options) workerFor(roles ...string) worker {
	for _, role := range roles {
		if w, ok := o.workers[strings.ToLower(role)]; ok && role != "" {
			return w
		}
	}
	return o.workers[""]
}
