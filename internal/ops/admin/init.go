package admin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/internal/judge"
	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/plan/format"
)

// InitResult reports setting up a repository.
type InitResult struct {
	// Created is false if the repository was set up before.
	Created bool   `json:"created"`
	GitDir  string `json:"git_dir"`
	// AdoptedFrom names the remote whose state was taken over.
	AdoptedFrom string `json:"adopted_from,omitempty"`
	// Found lists files of tasks in the checkout that could be brought in.
	Found []FoundFile `json:"found"`
	// SuggestedChecks suit the checkout's toolchain, if no check is set yet. A command in next sets them.
	SuggestedChecks []SuggestedCheck `json:"suggested_checks,omitempty"`
}

// SuggestedCheck is a command that could decide when work is done.
type SuggestedCheck struct {
	Name     string            `json:"name"`
	Run      string            `json:"run"`
	Severity settings.Severity `json:"severity"`
}

// Init sets Lodestar up in a repository.
var Init = ops.Op[struct{}, InitResult]{Info: ops.Info{
	Name: "init", Effect: ops.Writes, Summary: "Set Lodestar up in this repository",
	Explain: `Creates refs/lodestar/config. No file, branch or hook is touched, and every worktree shares the state.
In a clone whose remote has state, it adopts that; in a fork, that of the remote upstream.
Running it again changes nothing.
While no check is set, it suggests some for the toolchain that it sees.`,
}, Func: runInit}

func runInit(c *ops.Call, _ struct{}) (res InitResult, err error) {
	adopted, err := c.OpenOrAdopt()
	if errors.Is(err, state.ErrNotInitialized) {
		err = c.Initialise()
	}
	if err != nil {
		return res, err
	}
	res = InitResult{Created: c.State.Wrote, AdoptedFrom: adopted, GitDir: c.State.Git.CommonDir()}
	if adopted != "" {
		suggestCode(c)
	}
	res.Found = findTaskFiles(c)
	for _, found := range lists.UpTo(res.Found, 3) {
		op := "import"
		if found.Format.SameKind(format.Tugplan) || found.Format == format.SpecKit {
			op = "plan.add"
		}
		c.Suggest(c.Command(op, filepath.Join(c.State.Git.WorkTree(), found.Path)))
	}
	res.SuggestedChecks = suggestChecks(c)
	c.Suggest(c.Command("agent.join"))
	if len(res.Found) == 0 {
		c.Suggest(c.Command("plan.add", "--explain"))
	}
	c.Suggest(c.Command("status"))
	return res, nil
}

// suggestCode leads a clone that has adopted plans to their branches.
func suggestCode(c *ops.Call) {
	plans, _ := c.State.Git.Refs(state.PlanPrefix) // they were read a moment ago
	if len(plans) == 0 {
		return
	}
	for _, hint := range c.PullCodeHints() {
		c.Suggest(hint)
	}
}

// suggestChecks stores nothing: which commands run in a repository is for its owner to decide.
func suggestChecks(c *ops.Call) (suggested []SuggestedCheck) {
	top := c.State.Git.WorkTree()
	if config, err := c.Open(); err != nil || top == "" || len(config.Checks)+len(config.ChecksFor) > 0 {
		return nil
	}
	var items []string
	for _, check := range judge.Suggest(os.DirFS(top)) {
		suggested = append(suggested, SuggestedCheck{check.Name, check.Run, check.Level()})
		items = append(items, fmt.Sprintf("{name: %s, run: %q, severity: %s}", check.Name, check.Run, check.Level()))
	}
	if len(items) > 0 {
		c.Suggest(c.Command("config.set", "checks", "["+strings.Join(items, ", ")+"]"))
	}
	return suggested
}

// FoundFile is a file of tasks in the checkout.
type FoundFile struct {
	Path   string      `json:"path"`
	Format format.Name `json:"format"`
	Tasks  int         `json:"tasks"`
}

// taskFilePatterns match the places where other tools keep their tasks.
var taskFilePatterns = []string{
	".lodestar/spec.yaml", "spec.yaml", ".beads/*.jsonl", "issues.jsonl",
	".taskmaster/tasks/tasks.json", "tasks/tasks.json", "tasks.json", "specs/*/tasks.md", "tasks.md",
	"prd.json", "*/prd.json", "scripts/ralph/prd.json", "backlog/tasks",
	"tugplan*.md", "*/tugplan*.md", "plans/*.md", "docs/plans/*.md",
	// A pattern finds the name as it is spelled. Where case does not count, "plan.md" would also find PLAN.md.
	"[Pp][Ll][Aa][Nn].md",
}

// findTaskFiles looks where other tools keep their tasks, and goes by what the files hold.
func findTaskFiles(c *ops.Call) []FoundFile {
	const most, largest = 10, 16 << 20
	found := []FoundFile{}
	top := c.State.Git.WorkTree()
	if top == "" {
		return found
	}
	for _, pattern := range taskFilePatterns {
		names, _ := fs.Glob(os.DirFS(top), pattern) // it fails only for a malformed pattern
		for _, name := range names {
			seen := slices.ContainsFunc(found, func(f FoundFile) bool { return strings.EqualFold(f.Path, name) })
			if seen || len(found) == most {
				continue
			}
			data, _ := c.Env.ReadInput(filepath.Join(top, name), largest) // a file that cannot be read has no tasks
			if data == nil {
				data, _ = format.JoinFolder(os.DirFS(filepath.Join(top, name))) // nor has such a folder
			}
			if doc, err := format.Read(data, format.Options{}); err == nil && len(doc.Tasks) > 0 {
				found = append(found, FoundFile{name, doc.Format, len(doc.Tasks)})
			}
		}
	}
	return found
}
