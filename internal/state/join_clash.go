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

// taskIdentity is a task's identity on one side of a join.
type taskIdentity struct{ id, uid string }

func (t *tree) uid(name string) (string, error) {
	node, err := t.node(name)
	return record.Text(record.Field(node, "uid")), err
}

// separate keeps apart what two clones made under one id. Two plans cannot be joined. Of two tasks, the one with the
// greater uid is renamed first, on its own side, so that its links and all its records follow it.
func (j *joiner) separate(planID string) error {
	trees, err := j.openSides()
	if err != nil {
		return err
	}
	uidA, err := trees.a.uid(planFile)
	if err != nil {
		return err
	}
	uidB, err := trees.b.uid(planFile)
	if err != nil {
		return err
	}
	if uidA != uidB {
		return &ClashError{Ref: PlanPrefix + planID}
	}
	earlier, err := alreadyAside(trees)
	if err != nil {
		return err
	}
	clashing, err := clashLosers(trees)
	if err != nil {
		return err
	}
	for _, loser := range clashing {
		renaming := Overruling{Task: loser.id, Kind: OverruledID, Name: asideID(loser.id, loser.uid)}
		j.overruled = append(j.overruled, renaming)
	}
	losers := slices.Concat(earlier, clashing)
	if len(losers) == 0 {
		return nil
	}
	for _, commit := range []*gitstore.Hash{&j.base, &j.a, &j.b} {
		if *commit == "" {
			continue
		}
		*commit, err = j.renameTasks(*commit, losers)
		if err != nil {
			return err
		}
	}
	return nil
}

// writtenTasks returns the ids of the tasks that a side added or changed, keyed by their lower-case form.
func (s side) writtenTasks() map[string]string {
	ids := map[string]string{}
	for name, change := range s.changed {
		if id, isTask := taskOfPath(name); isTask && change.New != "" {
			ids[strings.ToLower(id)] = id
		}
	}
	return ids
}

// clashLosers returns, for each id under which the two sides wrote different tasks, the one with the greater uid.
func clashLosers(trees sides) ([]taskIdentity, error) {
	inA, inB := trees.a.writtenTasks(), trees.b.writtenTasks()
	var losers []taskIdentity
	for _, folded := range slices.Sorted(maps.Keys(inA)) {
		idA, idB := inA[folded], inB[folded]
		if idB == "" {
			continue
		}
		uidA, err := trees.a.uid(taskPath(idA))
		if err != nil {
			return nil, err
		}
		uidB, err := trees.b.uid(taskPath(idB))
		if err != nil {
			return nil, err
		}
		switch {
		case uidA > uidB:
			losers = append(losers, taskIdentity{idA, uidA})
		case uidB > uidA:
			losers = append(losers, taskIdentity{idB, uidB})
		}
	}
	return losers, nil
}

// alreadyAside finds the tasks that an earlier join renamed on one side. What the other side has since written about
// them under the old id must not go to the task that kept it.
func alreadyAside(trees sides) ([]taskIdentity, error) {
	var losers []taskIdentity
	for _, s := range []side{trees.a, trees.b} {
		for _, id := range slices.Sorted(maps.Values(s.writtenTasks())) {
			cut := len(id) - asideSuffix - 1
			if cut < 1 || id[cut] != '-' || trees.base.has(taskPath(id)) {
				continue
			}
			uid, err := trees.base.uid(taskPath(id[:cut]))
			if err != nil {
				return nil, err
			}
			if uid != "" && asideID(id[:cut], uid) == id {
				losers = append(losers, taskIdentity{id[:cut], uid})
			}
		}
	}
	return losers, nil
}

// renameTasks returns a commit in which those of the losers that it has are set aside.
func (j *joiner) renameTasks(commit gitstore.Hash, losers []taskIdentity) (gitstore.Hash, error) {
	return j.Git.Build(commit, func(tx *gitstore.Tx) error {
		return j.edit(j.ref, tx, func(t *tree) error {
			t.Describe(Event{Op: "sync", Summary: "rename tasks whose ids another clone also used"})
			return j.withPlan(t, nil, func(p *Plan) error { return p.setAside(losers) })
		})
	})
}

func (p *Plan) setAside(losers []taskIdentity) error {
	renamed := map[string]string{}
	var affected []string
	for _, loser := range losers {
		uid, err := p.uid(taskPath(loser.id))
		if err != nil {
			return err
		}
		if n := p.Node(loser.id); uid == loser.uid && n != nil {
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
			if err != nil {
				return err
			}
			t.tx.Put(planFile, content)
			summary := "rename " + id + " to " + next + ", since another clone also used its id"
			t.Describe(Event{Op: "sync", Summary: summary})
			return nil
		})
	})
	return next, commit, err
}

// followBranches makes the tasks name the branches that a plan has under its next id.
func (p *Plan) followBranches(next string) error {
	tasks, err := p.Tasks()
	if err != nil {
		return err
	}
	for i := range tasks {
		t, err := p.Task(tasks[i].ID)
		if err != nil {
			return err
		}
		progress := &t.Progress
		progress.Branch = plan.RenamedBranch(progress.Branch, p.ID, next)
		if progress.Start != nil {
			progress.Start.Branch = plan.RenamedBranch(progress.Start.Branch, p.ID, next)
		}
		for i, branch := range progress.Former {
			progress.Former[i] = plan.RenamedBranch(branch, p.ID, next)
		}
		if _, err := p.Save(t); err != nil {
			return err
		}
	}
	return nil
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
