package state

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/flow"
	"lodestar/internal/settings"
	"lodestar/internal/state/record"
	"lodestar/plan"
)

// maxBodyBytes is the limit on the text of a message, a post or a handoff.
const maxBodyBytes = 1 << 20

// errCaseClash marks damage that no earlier version of a file can mend.
var errCaseClash = errors.New("its name differs only by case from another")

// Inspect validates the whole tree of a commit as the state of ref, a name under RefPrefix. It writes nothing and needs
// no settings, so it also serves state that was fetched and not yet adopted.
//
// It returns a *NewerError alone; or a *DamagedError for each file that is wrong, without a Path if the fault is in the
// ref's name or the tree cannot be walked; or, if the records are sound, an *IndexError. Any other error is a failure
// to read. Files that this release does not know are allowed, and so are cycles among tasks.
func (s *Store) Inspect(ref string, commit gitstore.Hash) []error {
	return s.inspectSince(ref, commit, "")
}

// inspectSince is Inspect for a caller that knows another commit of the ref to be sound. It decodes only the records
// that differ from that commit's.
func (s *Store) inspectSince(ref string, commit, good gitstore.Hash) []error {
	t, changes, err := s.changesSince(ref, commit, good)
	if err != nil {
		return []error{err}
	}
	if problems := t.inspect(changes); len(problems) > 0 {
		return problems
	}
	if strings.HasPrefix(ref, PlanPrefix) && len(changes) > 0 {
		if err := s.inspectIndex(t, good, changes); err != nil {
			return []error{err}
		}
	}
	return nil
}

// CheckFetched says why a fetched commit must not become part of ref, which is at good: a *NewerError or a
// *DamagedError.
func (s *Store) CheckFetched(ref string, commit, good gitstore.Hash) error {
	for _, problem := range s.inspectSince(ref, commit, good) {
		index, ok := errors.AsType[*IndexError](problem)
		if !ok {
			return problem
		}
		if !index.Stale {
			return &DamagedError{Ref: ref, Err: errors.New("its index contradicts the tasks")}
		}
	}
	// Code among the ancestors would be published by the next push to any remote. Every history ends in a root, so
	// it is enough to look at those.
	for c, err := range s.Git.Log(commit, good) {
		if err != nil {
			return damagedRef(ref, err)
		}
		if len(c.Parents) > 0 {
			continue
		}
		if _, err := s.open(ref, c.Hash); err != nil {
			return &DamagedError{Ref: ref, Err: fmt.Errorf("its history holds %s, which is not a state commit", c.Hash)}
		}
	}
	return nil
}

// changesSince opens a commit without reading its format, and lists the files that differ from another's.
func (s *Store) changesSince(ref string, commit, good gitstore.Hash) (*tree, []gitstore.Change, error) {
	if _, err := mainRecord(ref); err != nil {
		return nil, nil, &DamagedError{Ref: ref, Err: err}
	}
	before, err := s.Git.At(good)
	if err != nil {
		return nil, nil, fmt.Errorf("read %s at %s: %w", ref, good, err)
	}
	after, err := s.Git.At(commit)
	if errors.Is(err, gitstore.ErrNotFound) {
		return nil, nil, &DamagedError{Ref: ref, Err: fmt.Errorf("%s is missing or not a commit", commit)}
	}
	if err != nil {
		return nil, nil, damagedRef(ref, err)
	}
	changes, err := gitstore.Diff(before, "", after, "")
	return &tree{Snapshot: after, ref: ref, now: s.Now()}, changes, damagedRef(ref, err)
}

// inspect checks the files that must be there, those that changed, and the bodies that go with them.
func (t *tree) inspect(changes []gitstore.Change) (problems []error) {
	if err := t.checkFormat(); err != nil {
		if _, damaged := errors.AsType[*DamagedError](err); !damaged {
			return []error{err}
		}
	}
	paths := []string{formatFile}
	if main, _ := mainRecord(t.ref); main != "" {
		paths = append(paths, main)
	}
	for _, change := range changes {
		if change.New != "" {
			paths = append(paths, change.Path)
		}
		if owner, body := t.pair(change.Path); owner != "" {
			if hash, _ := t.Hash(owner); hash != "" {
				paths = append(paths, body)
			}
		}
	}
	slices.Sort(paths)
	for _, file := range slices.Compact(paths) {
		if err := t.inspectFile(file); err != nil {
			problems = append(problems, err)
		}
	}
	return append(problems, t.caseClashes(changes)...)
}

// pair returns the record and the body of the message, post or handoff that a file is a half of, if it is.
func (t *tree) pair(file string) (owner, body string) {
	top, rest, _ := strings.Cut(file, "/")
	ext := path.Ext(rest)
	if ext != ".yaml" && ext != ".txt" {
		return "", ""
	}
	stem := strings.TrimSuffix(rest, ext)
	switch {
	case strings.HasPrefix(t.ref, PlanPrefix) && (top == threadsDir || top == handoffsDir):
		return top + "/" + stem + ".yaml", top + "/" + stem + ".txt"
	case strings.HasPrefix(t.ref, AgentPrefix) && (top == inboxDir || top == textsDir):
		return inboxDir + "/" + stem + ".yaml", textsDir + "/" + stem + ".txt"
	}
	return "", ""
}

func (t *tree) caseClashes(changes []gitstore.Change) (problems []error) {
	listed := map[string]bool{}
	for _, change := range changes {
		dir := path.Dir(change.Path)
		if change.Old != "" || listed[dir] || path.Dir(dir) != tasksDir {
			continue
		}
		listed[dir] = true
		entries, _ := t.List(dir) // the comparison has just read it
		seen := map[string]bool{}
		for _, entry := range entries {
			folded := strings.ToLower(entry.Name)
			if seen[folded] {
				problems = append(problems, t.damaged(dir+"/"+entry.Name, errCaseClash))
			}
			seen[folded] = true
		}
	}
	return problems
}

// inspectFile checks one file by itself.
func (t *tree) inspectFile(file string) error {
	parts := strings.Split(file, "/")
	if i := slices.IndexFunc(parts, unsafeName); i >= 0 {
		return t.damaged(file, fmt.Errorf("%q cannot be part of a path", parts[i]))
	}
	planID, inPlan := strings.CutPrefix(t.ref, PlanPrefix)
	inAgent := strings.HasPrefix(t.ref, AgentPrefix)
	owner, body := t.pair(file)
	switch {
	case file == formatFile:
		return t.checkFormat()
	case t.ref == ConfigRef && file == configFile:
		_, err := t.decode(file, &settings.Settings{})
		return err
	case inPlan && file == planFile:
		return (&Plan{tree: t}).load(planID)
	case inPlan && file == documentFile:
		return t.inspectSize(file, plan.MaxFileBytes)
	case inPlan && parts[0] == tasksDir && path.Ext(file) == ".yaml":
		_, err := t.taskAt(file)
		return err
	case inPlan && parts[0] == verdictsDir && path.Ext(file) == ".yaml":
		return t.inspectEntry(file, &Judgement{})
	case inPlan && parts[0] == grantsDir && path.Ext(file) == ".yaml":
		return t.inspectEntry(file, &Grant{})
	case inPlan && parts[0] == flowsDir && path.Ext(file) == ".yaml":
		return t.inspectEntry(file, &flow.Step{})
	case inPlan && parts[0] == usageDir && path.Ext(file) == ".yaml":
		_, err := t.decode(file, &counter{})
		return err
	case inAgent && file == agentFile:
		_, err := (&Agent{tree: t}).load()
		return err
	case file == body:
		return t.inspectSize(file, maxBodyBytes)
	case file == owner, inAgent && parts[0] == ackedDir && path.Ext(file) == ".yaml":
		return t.inspectNote(file)
	case inAgent && parts[0] == seenDir:
		if err := checkIDs(parts[1:]...); err != nil {
			return t.damaged(file, err)
		}
	}
	_, err := t.read(file)
	return err
}

// unsafeName reports a name that could lead out of a directory, steer a terminal, or make a git server refuse the ref.
func unsafeName(name string) bool {
	return name == "" || name == "." || name == ".." || strings.HasPrefix(strings.ToLower(name), ".git") ||
		strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == 0x7f || r == '\\' })
}

func (t *tree) inspectSize(file string, limit int) error {
	data, err := t.read(file)
	if len(data) > limit {
		return t.damaged(file, fmt.Errorf("it has %d bytes, and the limit is %d", len(data), limit))
	}
	return err
}

// taskAt reads the task record in a file, which has to be the file for its id.
func (t *tree) taskAt(file string) (*plan.Task, error) {
	id, placed := taskOfPath(file)
	if !placed {
		return nil, t.damaged(file, errors.New("it belongs at "+taskPath(id)))
	}
	return (&Plan{tree: t, tasks: map[string]*storedTask{}}).readTask(id)
}

// inspectEntry checks a record of a journal, which has to decode into entry.
func (t *tree) inspectEntry(file string, entry any) error {
	if _, err := t.decode(file, entry); err != nil {
		return err
	}
	return t.inspectNote(file)
}

// inspectNote checks the name of a record that never changes, such as a message, a post or a handoff revision.
func (t *tree) inspectNote(file string) error {
	parts := strings.Split(strings.TrimSuffix(file, ".yaml"), "/")
	data, err := t.read(file)
	if err != nil {
		return err
	}
	var note struct {
		ID string `yaml:"id"`
	}
	_, err = record.Decode(data, &note)
	if err == nil && note.ID != "" && note.ID != parts[len(parts)-1] {
		err = fmt.Errorf("it names %q", note.ID)
	}
	err = errors.Join(err, checkIDs(parts...))
	if err != nil {
		return t.damaged(file, err)
	}
	return nil
}
