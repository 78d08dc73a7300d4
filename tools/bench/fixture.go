package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"lodestar/internal/state"
)

// planID is the name of the plan that the commands work in.
const planID = "work"

// planRepo is a repository with a started plan.
type planRepo struct {
	dir, worktree string
	// used counts the tasks that have been claimed.
	used int
}

// newRepo makes a repository with one commit of so many files, and sets Lodestar up in it.
func (b *bench) newRepo(name string, files int) string {
	dir := filepath.Join(must(os.MkdirTemp(b.work, name+"-")), "repo")
	git(b.work, "init", "-q", "-b", "main", dir)
	fastImport(dir, func(w io.Writer) {
		importCommit(w, "refs/heads/main", "Begin")
		for i := range files {
			importFile(w, sourcePath(i), fmt.Sprintf("file %d\n%s", i, strings.Repeat("a line of source\n", 20)))
		}
	})
	git(dir, "reset", "-q", "--hard")
	output(b.lodestar(dir, "init"))
	output(b.lodestar(dir, "agent", "join", "--name", "ada"))
	return dir
}

func sourcePath(i int) string { return fmt.Sprintf("src/%d/%d.txt", i/100, i) }

// writePlan writes a plan beside a repository. Each step but the first ready ones waits for one earlier step.
func writePlan(dir, id string, steps, ready int) string {
	var text strings.Builder
	text.WriteString("## Work\n")
	for i := 1; i <= steps; i++ {
		fmt.Fprintf(&text, "\n### Step %d: Build part %d of the work\n\n", i, i)
		if i > ready {
			fmt.Fprintf(&text, "Depends on: #step-%d\n\n", i-ready)
		}
		text.WriteString("- [ ] Write it\n")
	}
	path := filepath.Join(dir, "..", id+".md")
	writeFile(path, text.String())
	return path
}

// startPlan adds, validates and starts a plan, and returns its worktree.
func (b *bench) startPlan(dir, id string, steps, ready int) string {
	return b.startPlanFile(dir, id, writePlan(dir, id, steps, ready))
}

func (b *bench) startPlanFile(dir, id, file string) string {
	output(b.lodestar(dir, "plan", "add", file))
	output(b.lodestar(dir, "plan", "validate", id))
	var reply struct{ Data struct{ Worktree string } }
	check(json.Unmarshal([]byte(output(b.lodestar(dir, "plan", "start", id))), &reply))
	return reply.Data.Worktree
}

// completePlan starts a plan of one step, and finishes the step by changing so many files. It returns the worktree.
func (b *bench) completePlan(dir, id string, files int) string {
	worktree := b.startPlan(dir, id, 1, 1)
	output(b.lodestar(worktree, "task", "claim", "step-1", "--agent", "ada"))
	for i := range files {
		writeFile(filepath.Join(worktree, sourcePath(i)), "changed by "+id+"\n")
	}
	output(b.lodestar(worktree, "task", "tick", "step-1", "--all", "--agent", "ada"))
	output(b.lodestar(worktree, "task", "done", "step-1", "--commit", "--verify", "--agent", "ada"))
	return worktree
}

// newPlanRepo makes a repository of 100 files whose plan has 1,000 tasks ready.
func (b *bench) newPlanRepo(name string, tasks int) *planRepo {
	dir := b.newRepo(name, 100)
	return &planRepo{dir: dir, worktree: b.startPlan(dir, planID, tasks, 1000)}
}

// baseTasks is the size of the plan that most figures speak of.
func (b *bench) baseTasks() int { return b.size(10_000, 2000) }

// fastImport feeds git fast-import what write writes.
func fastImport(dir string, write func(io.Writer)) {
	in, out := io.Pipe()
	go func() {
		w := bufio.NewWriter(out)
		write(w)
		_ = out.CloseWithError(w.Flush()) // always nil
	}()
	cmd := command(dir, "git", "-c", "core.compression=0", "fast-import", "--quiet")
	// Otherwise glibc gives zlib's memory back to the kernel after each object, which takes most of the time.
	cmd.Stdin, cmd.Env = in, append(cmd.Environ(), "MALLOC_TRIM_THRESHOLD_=100000000")
	output(cmd)
}

// importf writes to a fast-import stream, whose errors fastImport reports.
func importf(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

func importCommit(w io.Writer, ref, message string) {
	importf(w, "commit %s\ncommitter Bench <bench@localhost> 1700000000 +0000\ndata %d\n%s\n", ref, len(message), message)
}

func importFile(w io.Writer, path, text string) {
	importf(w, "M 100644 inline %s\ndata %d\n%s\n", path, len(text), text)
}

// linkCached gives a repository the packs of a bare one that is imported once and then kept between runs, and returns
// that one. A fixture whose content changes needs a new name.
func (b *bench) linkCached(dir, name string, write func(io.Writer)) string {
	cached := filepath.Join(b.cache, name+".git")
	if _, err := os.Stat(cached); err != nil {
		fresh := filepath.Join(b.work, name+".git")
		git(b.work, "init", "-q", "--bare", fresh)
		fastImport(fresh, write)
		check(os.Rename(fresh, cached))
	}
	packs := filepath.Join("objects", "pack")
	for _, file := range must(os.ReadDir(filepath.Join(cached, packs))) {
		check(os.Link(filepath.Join(cached, packs, file.Name()), filepath.Join(dir, ".git", packs, file.Name())))
	}
	return cached
}

// writeBarePlan writes a plan whose steps are all ready and have no checklist.
func writeBarePlan(dir string, steps int) string {
	var text strings.Builder
	text.WriteString("## Work\n")
	for i := 1; i <= steps; i++ {
		fmt.Fprintf(&text, "\n### Step %d: Build part %d of the work\n", i, i)
	}
	path := filepath.Join(dir, "..", planID+".md")
	writeFile(path, text.String())
	return path
}

// copyFirstPlan makes count copies of the plan "first", with its pins, named prefix0, prefix1 and so on.
func copyFirstPlan(dir, prefix string, count int) {
	const first = state.PlanPrefix + "first"
	record := git(dir, "cat-file", "blob", first+":plan.yaml") + "\n"
	pins := strings.Fields(git(dir, "for-each-ref", "--format=%(refname)", state.KeepPrefix+"first"))
	fastImport(dir, func(w io.Writer) {
		for i := range count {
			id := fmt.Sprint(prefix, i)
			importCommit(w, state.PlanPrefix+id, "copy "+id)
			importf(w, "from %s^0\n", first)
			importFile(w, "plan.yaml", strings.ReplaceAll(record, "first", id))
			for _, pin := range pins {
				importf(w, "reset %s\nfrom %s^0\n", strings.Replace(pin, "first", id, 1), pin)
			}
		}
	})
}
