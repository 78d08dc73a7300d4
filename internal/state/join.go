package state

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/state/record"
)

// Contains reports whether commit is tip or one of its ancestors.
func (s *Store) Contains(tip, commit gitstore.Hash) (bool, error) {
	if commit == "" || commit == tip {
		return true, nil
	}
	if tip == "" {
		return false, nil
	}
	// Log yields something only if tip does not reach commit, or if history cannot be read.
	for _, err := range s.Git.Log(commit, tip) {
		return false, err
	}
	return true, nil
}

// MergeHistories returns a commit of ref that contains both histories: one of the two if it contains the other, and
// else a new merge commit whose tree is the same in either order. It moves no ref.
func (s *Store) MergeHistories(ctx context.Context, ref string, a, b gitstore.Hash) (gitstore.Hash, error) {
	if contained, err := s.Contains(a, b); contained || err != nil {
		return a, err
	}
	if contained, err := s.Contains(b, a); contained || err != nil {
		return b, err
	}
	base, err := s.joinBase(ctx, ref, a, b)
	if err != nil {
		return "", err
	}
	j := &joiner{Store: s, ref: ref, base: base, a: min(a, b), b: max(a, b)}
	id, isPlan := strings.CutPrefix(ref, PlanPrefix)
	if isPlan {
		if err := j.followRenumbering(); err != nil {
			return "", err
		}
		err := j.separate(id)
		if _, clash := errors.AsType[*ClashError](err); clash {
			return j.joinReplacement(id)
		}
		if err != nil {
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
				if err := j.apply(t, p.putFile); err != nil {
					return err
				}
				p.Graph.Rebuild()
				return nil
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
		base, err = s.MergeHistories(ctx, ref, base, gitstore.Hash(commit))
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

// side is one of the two histories being joined.
type side struct {
	*tree
	// changed holds, by path, the files that differ from the base. Index files are left out.
	changed map[string]gitstore.Change
}

// sides is the three trees of a join.
type sides struct {
	base *tree
	a, b side
}

func (j *joiner) openSides() (sides, error) {
	base, err := j.open(j.ref, j.base)
	if err != nil {
		return sides{}, err
	}
	a, err := j.open(j.ref, j.a)
	if err != nil {
		return sides{}, err
	}
	b, err := j.open(j.ref, j.b)
	if err != nil {
		return sides{}, err
	}
	inA, err := changedFiles(base, a)
	if err != nil {
		return sides{}, err
	}
	inB, err := changedFiles(base, b)
	if err != nil {
		return sides{}, err
	}
	return sides{base: base, a: side{a, inA}, b: side{b, inB}}, nil
}

func changedFiles(from, to *tree) (map[string]gitstore.Change, error) {
	changes, err := gitstore.Diff(from.Snapshot, "", to.Snapshot, "")
	if err != nil {
		return nil, err
	}
	changed := map[string]gitstore.Change{}
	for _, change := range changes {
		if !isIndexFile(change.Path) {
			changed[change.Path] = change
		}
	}
	return changed, nil
}

// apply puts b's changes into a's tree. Nil content deletes a file.
func (j *joiner) apply(t *tree, put func(path string, content []byte) error) error {
	trees, err := j.openSides()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(trees.b.changed)) {
		ours, both := trees.a.changed[name]
		theirs := trees.b.changed[name]
		// An edit outlasts a deletion, so that nobody's progress goes with a task that another clone dropped.
		if both && (ours.New == theirs.New || theirs.New == "") {
			continue
		}
		content, err := trees.b.optional(name)
		if err != nil {
			return err
		}
		if both && ours.New != "" {
			content, err = j.joinFile(name, trees)
			if err != nil {
				return err
			}
		}
		if err := put(name, content); err != nil {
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
	if err != nil {
		return err
	}
	p.index.Set(t.Node())
	p.index.setLease(t)
	return nil
}

// joinFile merges a file that both sides changed.
func (j *joiner) joinFile(name string, trees sides) ([]byte, error) {
	task, isTask := taskOfPath(name)
	if !isTask && name != planFile && name != agentFile && name != configFile {
		// Only a plan's document gets here in practice. The other version stays in history.
		j.overruled = append(j.overruled, Overruling{Kind: OverruledFile, Name: name})
		return trees.a.optional(name)
	}
	base, err := trees.base.node(name)
	if err != nil {
		return nil, err
	}
	a, err := trees.a.node(name)
	if err != nil {
		return nil, err
	}
	b, err := trees.b.node(name)
	if err != nil {
		return nil, err
	}
	rules := map[string]record.Rule{"life": joinLife(record.Later(b, a, "life"))}
	if isTask {
		rules = map[string]record.Rule{
			"progress":  j.joinProgress(task),
			"checklist": joinChecklist,
			"savepoint": latest,
		}
	} else {
		task = ""
	}
	joined, fields := record.Join(base, a, b, rules)
	for _, field := range fields {
		if field != "order" && field != "origin" {
			j.overruled = append(j.overruled, Overruling{Task: task, Kind: OverruledField, Name: field})
		}
	}
	return record.Emit(joined)
}
