package admin

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"lodestar/internal/hosts"
	"lodestar/internal/ops"
	"lodestar/internal/state"
	"lodestar/plan"
)

// SetupRequest names an agent program to configure.
type SetupRequest struct {
	Host   string `json:"host" cli:"arg" jsonschema:"agents-md, claude, codex, gemini, opencode or copilot"`
	DryRun bool   `json:"dry_run,omitempty" jsonschema:"show the changes as a diff, and write nothing"`
	Remove bool   `json:"remove,omitempty" jsonschema:"take out what setup wrote"`
	Roles  bool   `json:"roles,omitempty" jsonschema:"for claude, also write a sub-agent for each role of the flows"`
}

// SetupFile says what happened to one file, or would.
type SetupFile struct {
	// Path is relative to the checkout, after following links.
	Path   string       `json:"path"`
	Action hosts.Action `json:"action" jsonschema:"created, updated, deleted, unchanged or kept"`
	// Reason says why something in the file was left as it is.
	Reason string `json:"reason,omitempty"`
	Diff   string `json:"diff,omitempty"`
}

// SetupResult lists a host's files.
type SetupResult struct {
	Host    hosts.Host  `json:"host"`
	Root    string      `json:"root"`
	DryRun  bool        `json:"dry_run"`
	Remove  bool        `json:"remove"`
	Changed bool        `json:"changed"`
	Files   []SetupFile `json:"files"`
	// Advice is what a person still has to do in the host.
	Advice string `json:"advice,omitempty"`
}

// Setup configures an agent program for this project.
var Setup = ops.Op[SetupRequest, SetupResult]{Info: ops.Info{
	Name: "setup", Effect: ops.Writes, Summary: "Configure an agent program for this project",
	Explain: `HOST is agents-md, claude, codex, gemini, opencode or copilot.
Writes the instructions for agents, the MCP entry and the skills into this checkout's files, and for claude also hooks and permissions.
All else in those files stays, and nothing is committed. Running it again updates them; --remove undoes it.`,
}, Func: runSetup}

func runSetup(c *ops.Call, req SetupRequest) (res SetupResult, err error) {
	host, err := ops.OneOf("host", req.Host, hosts.All()...)
	if err != nil {
		return res, err
	}
	if host == "" {
		return res, ops.Refuse(ops.Usage, "name the host to set up").Try(c.Command("setup", "--explain"))
	}
	if req.Roles && host != hosts.Claude {
		return res, ops.Refuse(ops.InvalidInput, "--roles writes Claude Code's sub-agents, and %s has none", host)
	}
	checkout, err := projectFiles(c)
	if err != nil {
		return res, err
	}
	checkout.Roles = req.Roles
	if !req.DryRun {
		// Two hosts share files. Where .git is read-only there is no lock to take, and the files can still be written.
		if unlock, err := c.State.Git.Lock(c.Ctx, "setup"); err == nil {
			defer unlock()
		} else if !ops.HasCode(err, ops.ReadOnly) {
			return res, err
		}
	}
	changes, err := checkout.Plan(host, req.Remove)
	if err != nil {
		return res, setupRefusal(err)
	}
	if !req.DryRun {
		if err := changes.Apply(); err != nil {
			return res, setupRefusal(err)
		}
		if host == hosts.Claude && !req.Remove {
			makeWorktreeRoot(c, checkout.Worktrees)
		}
	}
	res = SetupResult{Host: host, Root: checkout.Root, DryRun: req.DryRun, Remove: req.Remove, Files: []SetupFile{}}
	for _, change := range changes.Changes {
		file := SetupFile{Path: change.Path, Action: change.Action(), Reason: change.Reason}
		if req.DryRun {
			file.Diff = change.Diff()
		}
		res.Changed = res.Changed || file.Action != hosts.Unchanged && file.Action != hosts.Kept
		if !req.Remove || file.Action != hosts.Unchanged {
			res.Files = append(res.Files, file)
		}
	}
	afterSetup(c, req, &res)
	return res, nil
}

func projectFiles(c *ops.Call) (hosts.Checkout, error) {
	if err := c.OpenRepository(); err != nil {
		return hosts.Checkout{}, err
	}
	root := c.State.Git.WorkTree()
	if root == "" {
		const noCheckout = "setup writes project files, and there is no checkout here: run it in a worktree"
		return hosts.Checkout{}, ops.Refuse(ops.InvalidInput, noCheckout)
	}
	home, _ := os.UserHomeDir()
	homeInfo, _ := os.Stat(home)
	if rootInfo, err := os.Stat(root); err == nil && os.SameFile(homeInfo, rootInfo) {
		const inHome = "this checkout is the home directory, where a host's files apply to every project: " +
			"run setup in a project's own repository"
		return hosts.Checkout{}, ops.Refuse(ops.InvalidInput, inHome)
	}
	checkout := hosts.Checkout{Root: root, Notes: filepath.Join(c.State.Git.GitDir(), "lodestar", "setup")}
	// A directory that holds the main checkout too is not Lodestar's to open to a host.
	worktrees := c.Workspace().WorktreeRoot()
	if toMain, err := filepath.Rel(worktrees, c.Workspace().MainDir()); err != nil || !filepath.IsLocal(toMain) {
		checkout.Worktrees = worktrees
	}
	return checkout, nil
}

// makeWorktreeRoot makes the directory of worktrees, since Claude Code passes over one that is absent when it starts.
func makeWorktreeRoot(c *ops.Call, dir string) {
	if dir == "" {
		return
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		c.Warn("cannot make the directory for worktrees: %v", err)
	}
}

func setupRefusal(err error) error {
	if fault, ok := errors.AsType[*hosts.FileError](err); ok {
		details := ops.Details{Path: fault.Path}
		if fault.Line > 0 {
			syntax := plan.Diagnostic{Severity: plan.Error, Code: "syntax", Line: fault.Line, Message: fault.Message}
			details.Diagnostics = []plan.Diagnostic{syntax}
		}
		return ops.Refuse(ops.InvalidInput, "%v; nothing was written", fault).With(details)
	}
	if state.ReadOnly(err) {
		return ops.Refuse(ops.ReadOnly, "%v", err) // the usual advice is about .git
	}
	return err
}

// afterSetup says what is left to do.
func afterSetup(c *ops.Call, req SetupRequest, res *SetupResult) {
	switch {
	case res.DryRun && res.Changed && res.Remove:
		c.Suggest(c.Command("setup", string(res.Host), "--remove"))
	case res.DryRun && res.Changed && req.Roles:
		c.Suggest(c.Command("setup", string(res.Host), "--roles"))
	case res.DryRun && res.Changed:
		c.Suggest(c.Command("setup", string(res.Host)))
	case !res.Remove:
		if _, err := exec.LookPath("lodestar"); err != nil {
			c.Warn("lodestar is not on PATH, where the host will look for it")
		}
		if _, err := c.Open(); ops.HasCode(err, ops.NotInitialized) {
			c.Suggest(c.Command("init"))
		}
		if res.Changed {
			res.Advice = res.Host.Advice()
		}
	}
}
