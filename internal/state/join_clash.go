package state

import (
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"lodestar/gitstore"
	"lodestar/internal/state/record"
	"lodestar/plan"
)

// named is a task's identity on one side of a join.
type named struct{ id, uid string }

func (t *tree) uid(name string) (string, error) {
	node, err := t.node(name)
	return record.Text(record.Field(node, "uid")), err
}

// separate keeps apart what two clones made under one id. Two plans cannot be joined. Of two tasks, the one with the
// greater uid is renamed first, on its own side, so that its links and all its records follow it.
func (j *joiner) separate(planID string) error {
	trees, changed, err := j.sides()
	if err != nil {
		return err
	}
	var uids [2]string
	var tasks [2]map[string]string
	for i := range tasks {
		uids[i], err = trees[i+1].uid(planFile)
		if err != nil {
			return err
		}
		tasks[i] = map[string]string{}
		for name, change := range changed[i] {
			if id, isTask := taskOfPath(name); isTask && change.New != "" {
				tasks[i][strings.ToLower(id)] = id
			}
		}
	}
	if uids[0] != uids[1] {
		return &ClashError{Ref: PlanPrefix + planID}
	}
	losers, err := alreadyAside(trees, tasks)
	if err != nil {
		return err
	}
	for _, folded := range slices.Sorted(maps.Keys(tasks[0])) {
		pair := [2]named{{id: tasks[0][folded]}, {id: tasks[1][folded]}}
		for i := 0; i < 2 && pair[1].id != ""; i++ {
			pair[i].uid, err = trees[i+1].uid(taskPath(pair[i].id))
			if err != nil {
				return err
			}
		}
		if pair[0].uid != pair[1].uid {
			loser := slices.MaxFunc(pair[:], func(x, y named) int { return strings.Compare(x.uid, y.uid) })
			losers = append(losers, loser)
			j.overruled = append(j.overruled, Overruling{Task: loser.id, What: "renamed " + asideID(loser.id, loser.uid)})
		}
	}
	for _, side := range []*gitstore.Hash{&j.base, &j.a, &j.b} {
		if *side != "" && len(losers) > 0 && err == nil {
			*side, err = j.renameTasks(*side, losers)
		}
	}
	return err
}

// alreadyAside finds the tasks that an earlier join renamed on one side. What the other side has since written about
// them under the old id must not go to the task that kept it.
func alreadyAside(trees [3]*tree, changed [2]map[string]string) (losers []named, err error) {
	for _, tasks := range changed {
		for _, id := range slices.Sorted(maps.Values(tasks)) {
			cut := len(id) - asideSuffix - 1
			if cut < 1 || id[cut] != '-' || trees[0].has(taskPath(id)) {
				continue
			}
			uid, err := trees[0].uid(taskPath(id[:cut]))
			if err != nil {
				return nil, err
			}
			if uid != "" && asideID(id[:cut], uid) == id {
				losers = append(losers, named{id[:cut], uid})
			}
		}
	}
	return losers, nil
}

// renameTasks returns a commit in which those of the losers that it has are set aside.
func (j *joiner) renameTasks(commit gitstore.Hash, losers []named) (gitstore.Hash, error) {
	return j.Git.Build(commit, func(tx *gitstore.Tx) error {
		return j.edit(j.ref, tx, func(t *tree) error {
			t.Describe(Event{Op: "sync", Summary: "rename tasks whose ids another clone also used"})
			return j.withPlan(t, nil, func(p *Plan) error { return p.setAside(losers) })
		})
	})
}

func (p *Plan) setAside(losers []named) error {
	renamed := map[string]string{}
	var affected []string
	for _, loser := range losers {
		if uid, err := p.uid(taskPath(loser.id)); err != nil {
			return err
		} else if n := p.Node(loser.id); uid == loser.uid && n != nil {
			renamed[n.ID] = asideID(n.ID, uid)
			affected = slices.Concat(affected, []string{n.ID}, n.Dependents, n.Children)
		}
	}
	slices.Sort(affected)
	for _, id := range slices.Compact(affected) {
		if err := p.rename(id, renamed); err != nil {
			return err
		}
	}
	p.Graph.Rebuild()
	return nil
}

// rename rewrites the ids in one task's record, and moves its files if its own id is among them.
func (p *Plan) rename(id string, renamed map[string]string) error {
	node, err := p.node(taskPath(id))
	if err != nil {
		return err
	}
	names := []*yaml.Node{record.Field(node, "id"), record.Field(node, "parent")}
	if deps := record.Field(node, "depends_on"); deps != nil {
		names = append(names, deps.Content...)
	}
	for _, name := range names {
		if next := renamed[record.Text(name)]; next != "" {
			name.Value = next
		}
	}
	next := renamed[id]
	progress := record.Field(node, "progress")
	start := record.Field(progress, "start")
	for _, branch := range []*yaml.Node{record.Field(progress, "branch"), record.Field(start, "branch")} {
		if branch != nil && next != "" && record.Field(progress, "landed") == nil {
			branch.Value = plan.RenamedTaskBranch(branch.Value, id, next)
		}
	}
	content, err := record.Emit(node)
	if err != nil {
		return err
	}
	if next == "" {
		return p.putFile(taskPath(id), content)
	}
	for _, dir := range []string{threadsDir, handoffsDir, verdictsDir, grantsDir, flowsDir, usageDir} {
		if err := p.moveDir(sharded(dir, id), sharded(dir, next)); err != nil {
			return err
		}
	}
	if p.has(activeDir + "/" + id) {
		p.tx.Delete(activeDir + "/" + id)
		p.tx.Put(activeDir+"/"+next, nil)
	}
	if err := p.putFile(taskPath(id), nil); err != nil {
		return err
	}
	return p.putFile(taskPath(next), content)
}

// SetPlanAside returns the id under which a plan that lost its own goes on, and its history with that id.
func (s *Store) SetPlanAside(id string, tip gitstore.Hash) (next string, commit gitstore.Hash, err error) {
	commit, err = s.Git.Build(tip, func(tx *gitstore.Tx) error {
		return s.edit(PlanPrefix+id, tx, func(t *tree) error {
			node, err := t.node(planFile)
			if err != nil || record.Field(node, "id") == nil {
				return t.damaged(planFile, err)
			}
			next = asideID(id, record.Text(record.Field(node, "uid")))
			if err := s.withPlan(t, nil, func(p *Plan) error { return p.followBranches(next) }); err != nil {
				return err
			}
			record.Field(node, "id").Value = next
			content, err := record.Emit(node)
			t.tx.Put(planFile, content)
			t.Describe(Event{Op: "sync", Summary: "rename " + id + " to " + next + ", since another clone also used its id"})
			return err
		})
	})
	return next, commit, err
}

// followBranches makes the tasks name the branches that a plan has under its next id.
func (p *Plan) followBranches(next string) error {
	tasks, err := p.Tasks()
	for i := 0; i < len(tasks) && err == nil; i++ {
		var t *plan.Task
		t, err = p.Task(tasks[i].ID)
		if err != nil {
			break
		}
		progress := &t.Progress
		progress.Branch = plan.RenamedBranch(progress.Branch, p.ID, next)
		if progress.Start != nil {
			progress.Start.Branch = plan.RenamedBranch(progress.Start.Branch, p.ID, next)
		}
		for i, branch := range progress.Former {
			progress.Former[i] = plan.RenamedBranch(branch, p.ID, next)
		}
		_, err = p.Save(t)
	}
	return err
}

// asideSuffix is how much of a uid goes into an id that is set aside.
const asideSuffix = 8

// asideID names a plan or a task that lost its id to another, the same in every clone.
func asideID(id, uid string) string {
	suffix := plan.Slug(strings.ReplaceAll(uid, "-", ""), asideSuffix)
	return plan.MapID(id[:min(len(id), plan.MaxIDBytes-asideSuffix-1)] + "-" + suffix)
}

// ClashError refuses to join two plans that share nothing but their id.
type ClashError struct{ Ref string }

func (e *ClashError) Error() string { return e.Ref + " names two different plans" }
