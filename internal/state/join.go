package state

import (
	"context"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/state/record"
)

// Contains reports whether commit is tip or one of its ancestors.
func (s *Store) Contains(tip, commit gitstore.Hash) (bool, error) {
	if commit == "" || commit == tip || tip == "" {
		return commit == "" || commit == tip, nil
	}
	for _, err := range s.Git.Log(commit, tip) {
		return false, err
	}
	return true, nil
}

// Join returns a commit of ref that holds both histories: one of the two if it contains the other, and else a new
// merge commit whose tree is the same in either order. It moves no ref.
func (s *Store) Join(ctx context.Context, ref string, a, b gitstore.Hash) (gitstore.Hash, error) {
	if contained, err := s.Contains(a, b); contained || err != nil {
		return a, err
	}
	if contained, err := s.Contains(b, a); contained || err != nil {
		return b, err
	}
	j := &joiner{Store: s, ref: ref, a: min(a, b), b: max(a, b)}
	var err error
	j.base, err = s.joinBase(ctx, ref, a, b)
	if err != nil {
		return "", err
	}
	id, isPlan := strings.CutPrefix(ref, PlanPrefix)
	if isPlan {
		if err := j.separate(id); err != nil {
			return "", err
		}
	}
	return s.Git.Build(j.a, func(tx *gitstore.Tx) error {
		tx.AddParent(j.b)
		return s.edit(ref, tx, func(t *tree) error {
			if !isPlan {
				return j.apply(t, t.put)
			}
			return s.withPlan(t, nil, func(p *Plan) error {
				err := j.apply(t, p.putFile)
				p.Graph.Rebuild()
				return err
			})
		})
	})
}

// joinBase returns the latest common state. Where histories have crossed there are several, and it joins those.
func (s *Store) joinBase(ctx context.Context, ref string, a, b gitstore.Hash) (base gitstore.Hash, err error) {
	out, err := gitcmd.State(s.Git.CommonDir()).Line(ctx, "merge-base", "--all", string(a), string(b))
	if err != nil && gitcmd.ExitCode(err) != 1 { // 1 means that they share no history
		return "", err
	}
	for _, commit := range slices.Sorted(strings.FieldsSeq(out)) {
		base, err = s.Join(ctx, ref, base, gitstore.Hash(commit))
		if err != nil {
			return "", err
		}
	}
	return base, nil
}

// joiner merges commit b into commit a.
type joiner struct {
	*Store
	ref        string
	base, a, b gitstore.Hash
	overruled  []Overruling
}

// sides opens the base, a and b, and returns what a and b changed.
func (j *joiner) sides() (trees [3]*tree, changed [2]map[string]gitstore.Change, err error) {
	for i, commit := range []gitstore.Hash{j.base, j.a, j.b} {
		trees[i], err = j.open(j.ref, commit)
		if err != nil {
			return trees, changed, err
		}
	}
	for i := range changed {
		changes, err := gitstore.Diff(trees[0].Snapshot, "", trees[i+1].Snapshot, "")
		if err != nil {
			return trees, changed, err
		}
		changed[i] = map[string]gitstore.Change{}
		for _, change := range changes {
			if !isIndexFile(change.Path) {
				changed[i][change.Path] = change
			}
		}
	}
	return trees, changed, nil
}

// apply puts b's changes into a's tree. Nil content deletes a file.
func (j *joiner) apply(t *tree, put func(path string, content []byte) error) error {
	trees, changed, err := j.sides()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(changed[1])) {
		ours, both := changed[0][name]
		theirs := changed[1][name]
		// An edit outlasts a deletion, so that nobody's progress goes with a task that another clone dropped.
		if both && (ours.New == theirs.New || theirs.New == "") {
			continue
		}
		content, err := trees[2].optional(name)
		if err == nil && both && ours.New != "" {
			content, err = j.joinFile(name, trees)
		}
		if err == nil {
			err = put(name, content)
		}
		if err != nil {
			return err
		}
	}
	t.Describe(Event{Op: "sync", Summary: "join two clones' changes", Overruled: j.overruled})
	return nil
}

// putFile is put for a plan, which keeps the index in step. The graph needs a rebuild afterwards.
func (p *Plan) putFile(name string, content []byte) error {
	id, isTask := taskOfPath(name)
	if err := p.put(name, content); err != nil || !isTask {
		return err
	}
	delete(p.tasks, id)
	p.index.remove(id)
	if content == nil {
		return nil
	}
	t, err := p.readTask(id)
	if err == nil {
		p.index.Set(t.Node())
		p.index.setLease(t)
	}
	return err
}

// joinFile merges a file that both sides changed.
func (j *joiner) joinFile(name string, trees [3]*tree) (_ []byte, err error) {
	task, isTask := taskOfPath(name)
	if !isTask && name != planFile && name != agentFile && name != configFile {
		// Only a plan's document gets here in practice. The other version stays in history.
		j.overruled = append(j.overruled, Overruling{What: "file " + name})
		return trees[1].optional(name)
	}
	var nodes [3]*yaml.Node
	for i, t := range trees {
		nodes[i], err = t.node(name)
		if err != nil {
			return nil, err
		}
	}
	rules := map[string]record.Rule{"life": joinLife(record.Later(nodes[2], nodes[1], "life"))}
	if isTask {
		rules = map[string]record.Rule{"progress": j.joinProgress(task), "checklist": joinChecklist, "savepoint": latest}
	} else {
		task = ""
	}
	joined, fields := record.Join(nodes[0], nodes[1], nodes[2], rules)
	for _, field := range fields {
		if field != "order" && field != "origin" {
			j.overruled = append(j.overruled, Overruling{Task: task, What: fieldPrefix + field})
		}
	}
	return record.Emit(joined)
}
