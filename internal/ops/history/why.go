package history

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

// WhyRequest names a line or a commit.
type WhyRequest struct {
	Place string `json:"place" cli:"arg" value:"PATH:LINE|COMMIT" jsonschema:"PATH:LINE in this checkout, or a commit"`
}

// WhyResult says where a line or a commit came from.
type WhyResult struct {
	// Plan, Task and Agent are empty where there is none, or this clone cannot tell. Notes then say why.
	Plan  string `json:"plan"`
	Task  string `json:"task"`
	Agent string `json:"agent"`
	// Path is relative to the top of the checkout, and Text is the line.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
	Text string `json:"text,omitempty"`
	// Commit is the one that was named, or that git blame gives. It is absent for a line that is not committed.
	Commit *WhyCommit `json:"commit,omitempty"`
	// Origin is the commit that wrote the line, where Commit is a squash or a copy of it.
	Origin    *WhyCommit `json:"origin,omitempty"`
	PlanTitle string     `json:"plan_title,omitempty"`
	// Candidates are the tasks whose work the commit holds, where it cannot be put down to one.
	Candidates []ops.ListedTask `json:"candidates,omitempty"`
	TaskStory
	Notes []string `json:"notes,omitempty"`
}

// WhyCommit is a commit of code.
type WhyCommit struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
	Author  string `json:"author"`
}

// Why finds the task behind a line or a commit.
var Why = ops.Op[WhyRequest, WhyResult]{Info: ops.Info{
	Name: "why", Effect: ops.Reads, Summary: "Find the task that wrote a line or a commit",
	Explain: `Looks through a plan's merged (squash) commit to the task that wrote the line, and gives its plan, agent, discussion and verdict. For a squash it lists the tasks.
A clone that lacks the tasks' commits, or the state, says what the squash's message tells, and why it can tell no more.`,
}, Func: runWhy}

func runWhy(c *ops.Call, req WhyRequest) (WhyResult, error) {
	t := &tracing{Call: c}
	// Without the state, the commits' messages still tell something.
	_, err := c.Open()
	t.hasState = err == nil
	if err != nil && !errors.Is(err, state.ErrNotInitialized) {
		return t.res, err
	}
	if place := regexp.MustCompile(`^(.+):([^:/]*)$`).FindStringSubmatch(req.Place); place != nil {
		err = t.explainLine(place[1], place[2])
	} else {
		err = t.explainCommit(req.Place)
	}
	return t.res, err
}

func (t *tracing) explainCommit(name string) error {
	id, err := t.Workspace().ResolveCommit(t.Ctx, t.Env.Dir, name)
	if err != nil {
		return err
	}
	if id != "" {
		return t.trace(workspace.Line{Commit: id})
	}
	if _, err := os.Stat(t.Env.Path(name)); err == nil {
		return ops.Refuse(ops.Usage, "%q names no line: give PATH:LINE or a commit", name).
			Try(t.Command("why", name+":1"))
	}
	return ops.Refuse(ops.NotFound, "this clone has no commit %q; for a line, give PATH:LINE", name)
}

func (t *tracing) explainLine(given, lineNumber string) error {
	number, err := strconv.Atoi(lineNumber)
	if err != nil || number < 1 {
		return ops.Refuse(ops.InvalidInput, "%q is not a line's number: give PATH:LINE, counted from 1", lineNumber)
	}
	top, path, err := t.findFile(given)
	if err != nil {
		return err
	}
	text, err := readLine(filepath.Join(top, path), given, number)
	if err != nil {
		return err
	}
	t.res.Path, t.res.Line, t.res.Text = filepath.ToSlash(path), number, text
	line, err := t.Workspace().BlameLine(t.Ctx, top, t.res.Path, number)
	if err != nil {
		return err
	}
	if line.Commit == "" {
		return t.explainUncommitted()
	}
	return t.trace(line)
}

// findFile returns the top of the caller's checkout, and a file's path from there. It follows links.
func (t *tracing) findFile(given string) (top, path string, err error) {
	if t.State.Git.WorkTree() == "" {
		return "", "", ops.Refuse(ops.Usage, "a line is looked up in a checkout, and this is none: name a commit")
	}
	top, err = filepath.EvalSymlinks(t.State.Git.WorkTree())
	if err != nil {
		return "", "", err
	}
	file, err := filepath.Abs(t.Env.Path(given))
	if err != nil {
		return "", "", err
	}
	file, err = filepath.EvalSymlinks(file)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return "", "", ops.Refuse(ops.NotFound, "no file %q", given)
	}
	if err != nil {
		return "", "", ops.Refuse(ops.InvalidInput, "%v", err)
	}
	path, err = filepath.Rel(top, file)
	if err != nil || !filepath.IsLocal(path) {
		return "", "", ops.Refuse(ops.InvalidInput, "%q is outside this checkout, %s", given, top)
	}
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(top, dir, ".git")); err == nil {
			return "", "", ops.Refuse(ops.InvalidInput, "%q belongs to another checkout: ask in %s", given, dir)
		}
	}
	return top, path, nil
}

// readLine returns a line of a file, which the caller knows by the given name.
func readLine(file, given string, number int) (string, error) {
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return "", ops.Refuse(ops.InvalidInput, "%q is not a file", given)
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return "", ops.Refuse(ops.InvalidInput, "%v", err)
	}
	count := 0
	for line := range bytes.Lines(content) {
		count++
		if count == number {
			return string(bytes.TrimRight(line, "\r\n")), nil
		}
	}
	return "", ops.Refuse(ops.InvalidInput, "%q has %s, so no line %d", given, phrase.Count(count, "line"), number)
}

// explainUncommitted names the plan and the task whose worktree this is, if any.
func (t *tracing) explainUncommitted() error {
	t.note("The line is not committed.")
	branch := t.Workspace().CurrentBranch()
	_, err := t.viewPlan(plan.OfBranch(branch), func(p *state.Plan) error {
		t.res.Plan, t.res.PlanTitle = p.ID, p.Title
		if branch == p.Branch() {
			return nil
		}
		task, err := workspace.TaskOfBranch(p, branch)
		if err != nil || task == nil {
			return err
		}
		return t.tellOf(p, task.ID, "")
	})
	return err
}
