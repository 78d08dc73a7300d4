package state

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"lodestar/plan"
)

// State can arrive from a remote, and its branch names and commit ids reach git's command line. These checks run on
// reading, so that nothing stored can pass for an option or a revision expression.

// CheckBranch says why name cannot be a branch, following git-check-ref-format.
func CheckBranch(name string) error {
	forbidden := func(r rune) bool { return r == ' ' || unicode.IsControl(r) || strings.ContainsRune(`~^:?*[\`, r) }
	bad := name == "" || name == "@" || name[0] == '-' || strings.HasSuffix(name, ".") ||
		strings.Contains(name, "..") || strings.Contains(name, "@{") || strings.ContainsFunc(name, forbidden)
	for part := range strings.SplitSeq(name, "/") {
		bad = bad || part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock")
	}
	if bad {
		return fmt.Errorf("%q is not a branch name", name)
	}
	return nil
}

func checkBranches(names ...string) error {
	for _, name := range names {
		if err := CheckBranch(name); name != "" && err != nil {
			return err
		}
	}
	return nil
}

// CheckCommits says why one of ids, empty ones aside, is not a full commit id.
func CheckCommits(ids ...string) error {
	for _, id := range ids {
		if id != "" && (len(id) != 40 && len(id) != 64 || strings.Trim(id, "0123456789abcdef") != "") {
			return fmt.Errorf("%q is not a commit id", id)
		}
	}
	return nil
}

func checkMove(m *plan.Move) error {
	if m == nil {
		return nil
	}
	return CheckCommits(m.Old, m.New, m.Source)
}

func checkIDs(ids ...string) error {
	for _, id := range ids {
		if err := plan.CheckID(id); err != nil {
			return err
		}
	}
	return nil
}

func checkTask(t *plan.Task, id string) error {
	p := &t.Progress
	if t.ID != id {
		return fmt.Errorf("it names task %q", t.ID)
	}
	if p.Status == plan.Claimed || !slices.Contains(plan.Statuses(), p.Status) {
		return fmt.Errorf("unknown status %q", p.Status)
	}
	ids := []string{id}
	branches := append([]string{p.Branch}, p.Former...)
	commits := []string{p.Commit, p.Landed, p.FromTarget}
	for _, solution := range p.Overruled {
		commits = append(commits, solution.Base, solution.Commit)
	}
	for _, branch := range branches {
		if branch != "" && !strings.HasPrefix(branch, plan.TaskBranchPrefix) {
			return fmt.Errorf("%q is not a task's branch", branch)
		}
	}
	if p.Lease != nil {
		ids = append(ids, p.Lease.ID, p.Lease.Agent)
	}
	if p.Start != nil {
		branches = append(branches, p.Start.Branch)
		commits = append(commits, p.Start.Tip, p.Start.Target)
	}
	if p.Target != nil {
		branches = append(branches, p.Target.Branch)
		commits = append(commits, p.Target.Base)
	}
	for _, item := range t.Checklist {
		ids = append(ids, item.ID)
		if !slices.Contains(plan.ItemStates(), item.State) {
			return fmt.Errorf("unknown checklist state %q", item.State)
		}
	}
	return errors.Join(checkIDs(ids...), checkBranches(branches...), CheckCommits(commits...), checkMove(p.Move))
}

func checkPlan(p *plan.Plan, id string) error {
	life := &p.Life
	if p.ID != id {
		return fmt.Errorf("it names plan %q", p.ID)
	}
	if life.State == plan.Complete || !slices.Contains(plan.States(), life.State) {
		return fmt.Errorf("unknown state %q", life.State)
	}
	commitsErr := CheckCommits(life.Base, life.Origin, life.Commit)
	err := errors.Join(checkBranches(life.Target), commitsErr, checkMove(life.Move), checkMove(life.Refresh))
	if err != nil || life.PullRequest == nil {
		return err
	}
	return CheckCommits(life.PullRequest.Head)
}
