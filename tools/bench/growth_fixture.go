package main

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"lodestar/internal/state"
)

// dimension is something that users grow.
type dimension struct {
	name string
	// size is that of the small fixture.
	size int
	// tasks writes the plan's tasks, among them a ready one named t, and fill adds to the started plan. Each may be nil.
	tasks func(s *spec, size int)
	fill  func(g *grown, size int)
}

func dimensions() []dimension {
	return []dimension{
		{name: "Tasks", size: 150, tasks: independentTasks},
		{name: "Depth of nesting", size: 150, tasks: nestedTasks},
		{name: "Chain of dependencies", size: 150, tasks: chainedTasks},
		{name: "Fan-in and fan-out", size: 150, tasks: fannedTasks},
		{name: "Checklist items", size: 200, tasks: func(s *spec, size int) { s.subject("", size) }},
		{name: "Posts", size: 30, fill: repeated("msg send --to task:work/t --text Post-NUMBER --agent ada")},
		{name: "Handoffs", size: 20, fill: repeated("handoff put work/t --kind note --body Note-NUMBER --agent ada")},
		{name: "Questions", size: 10, fill: repeated("task claim work/t --agent ada",
			"task ask work/t --text Question-NUMBER --agent ada", "task answer work/t --text Answer-NUMBER")},
		{name: "Agents", size: 20, fill: repeated("agent join --name agent-NUMBER")},
		{name: "Plans", size: 20, fill: addPlans},
		{name: "Commits of history", size: 100, fill: addHistory},
	}
}

// spec is the text of a spec.yaml's tasks.
type spec struct{ strings.Builder }

func (s *spec) task(id, fields string) {
	importf(s, "  %s: {title: Build part %s, %s}\n", id, id, fields)
}

// subject adds the task t, with so many items in its checklist.
func (s *spec) subject(parent string, items int) {
	var fields strings.Builder
	if parent != "" {
		fmt.Fprintf(&fields, "parent: %s, ", parent)
	}
	fields.WriteString("checklist: [")
	for i := range items {
		fmt.Fprintf(&fields, "{text: Item %d}, ", i)
	}
	s.task("t", fields.String()+"]")
}

func numbered(i int) string { return fmt.Sprint("n", i) }

func independentTasks(s *spec, size int) {
	s.subject("", 1)
	for i := range size {
		s.task(numbered(i), "")
	}
}

func nestedTasks(s *spec, size int) {
	s.task(numbered(0), "")
	for i := range size {
		s.task(numbered(i+1), "parent: "+numbered(i))
	}
	s.subject(numbered(size), 1)
}

func chainedTasks(s *spec, size int) {
	s.subject("", 1)
	previous := "t"
	for i := range size {
		s.task(numbered(i), "depends_on: ["+previous+"]")
		previous = numbered(i)
	}
}

func fannedTasks(s *spec, size int) {
	s.subject("", 1)
	var all []string
	for i := range size {
		s.task(numbered(i), "depends_on: [t]")
		all = append(all, numbered(i))
	}
	s.task("last", "depends_on: ["+strings.Join(all, ", ")+"]")
}

// repeated fills a fixture by running some lines again and again, with a count in place of NUMBER.
func repeated(lines ...string) func(*grown, int) {
	return func(g *grown, size int) {
		for i := range size {
			for _, line := range lines {
				g.run(strings.ReplaceAll(line, "NUMBER", fmt.Sprint(i)))
			}
		}
	}
}

func addPlans(g *grown, size int) {
	output(g.lodestar(g.dir, "plan", "add", writePlan(g.dir, "first", 1, 1)))
	copyFirstPlan(g.dir, "other-", size)
}

// addHistory repeats the commit of a real change of the task, without the change.
func addHistory(g *grown, size int) {
	const ref = state.PlanPrefix + planID
	g.run("task update work/t --priority 2")
	message := git(g.dir, "log", "-1", "--format=%B", ref)
	fastImport(g.dir, func(w io.Writer) {
		for i := range size {
			importCommit(w, ref, message)
			if i == 0 {
				importf(w, "from %s^0\n", ref)
			}
		}
	})
}

// grown is a repository that has grown along one dimension.
type grown struct {
	*bench
	dir string
	// cursor is the last that a command printed.
	cursor string
}

// newGrown makes a repository with the started plan "work", and the plan "small", whose one task is done.
func (b *bench) newGrown(d dimension, size int) *grown {
	g := &grown{bench: b, dir: b.newRepo("growth", 1)}
	git(g.dir, "config", "core.fsync", "none")
	var tasks spec
	if d.tasks == nil {
		tasks.subject("", 1)
	} else {
		d.tasks(&tasks, size)
	}
	beside := func(name string) string { return filepath.Join(g.dir, "..", name) }
	writeFile(beside("work.yaml"), "tasks:\n"+tasks.String())
	writeFile(beside("edited.yaml"), "tasks:\n"+strings.ReplaceAll(tasks.String(), "Build", "Make"))
	writeFile(beside("settings.yaml"), "checks: [{name: build, run: git version}]\n")
	writeFile(beside("flow.yaml"), "{name: notes, for: plan, stages: [{name: write, role: author, prompt: Write.}]}\n")
	b.startPlanFile(g.dir, planID, beside("work.yaml"))
	if d.fill != nil {
		d.fill(g, size)
	}
	worktree := b.startPlan(g.dir, "small", 1, 1)
	g.run("task claim small/step-1 --agent ada")
	writeFile(filepath.Join(worktree, "small.txt"), "small\n")
	g.run("task tick small/step-1 --all --agent ada")
	output(b.lodestar(worktree, "task", "done", "small/step-1", "--commit", "--agent", "ada"))
	git(g.dir, "init", "-q", "--bare", beside("remote.git"))
	git(g.dir, "remote", "add", "origin", beside("remote.git"))
	return g
}

// run runs a line, and returns the CPU time of the program and of the processes that it waited for.
func (g *grown) run(line string) time.Duration {
	args := strings.Fields("--json " + strings.ReplaceAll(line, "CURSOR", g.cursor))
	cmd := command(g.dir, g.program, args...)
	printed := output(cmd)
	var reply struct{ Data struct{ Cursor string } }
	if json.Unmarshal([]byte(printed), &reply) == nil { // some print several replies
		g.cursor = reply.Data.Cursor
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}
