package admission

import (
	"context"
	"slices"

	"lodestar/internal/gitcmd"
)

// Remains finds out what a branch still has of unwanted commits. It writes nothing.
type Remains struct {
	git      gitcmd.Git
	tip      string
	reverted reverts
	// differs has the paths in which the branch is not like its target. It is nil if there is no target.
	differs map[string]gitcmd.Change
}

// RemainsAt prepares to look at the tip of a branch that began at base. target is the tip of its target, or "".
func RemainsAt(ctx context.Context, git gitcmd.Git, tip, base, target string) (*Remains, error) {
	upstream := slices.DeleteFunc([]string{base, target}, func(commit string) bool { return commit == "" })
	reverted, err := Rivals{Upstream: upstream}.revertsIn(ctx, git, tip)
	if err != nil {
		return nil, err
	}
	r := &Remains{git: git, tip: tip, reverted: reverted}
	if target != "" {
		r.differs, err = r.changesByPath(ctx, target, tip)
	}
	return r, err
}

// RevertsOf returns the commits of the branch that say that they revert a commit, and were not reverted in turn.
func (r *Remains) RevertsOf(commit string) []string { return r.reverted.of(commit) }

// Paths returns the paths at which the tip has most of what an unbroken run of commits, given newest first, has changed
// since base. The commits need not be in the tip's history.
func (r *Remains) Paths(ctx context.Context, base string, commits []string) ([]string, error) {
	changes, err := r.git.Diff(ctx, base, commits[0])
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	later, err := r.changesByPath(ctx, commits[0], r.tip)
	if err != nil {
		return nil, err
	}
	undone, err := r.revertedPaths(ctx, commits)
	if err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(changes, func(change gitcmd.Change) bool { return undone[change.Path] })
	isGone := func(change gitcmd.Change) bool { return later[change.Path].From != "" && later[change.Path].To == "" }
	if slices.ContainsFunc(changes, isGone) {
		if err := r.followRenames(ctx, base, commits[0], later); err != nil {
			return nil, err
		}
	}
	var paths []string
	for _, change := range changes {
		path, err := r.follow(ctx, change, later)
		if err != nil {
			return nil, err
		}
		if _, isNew := r.differs[path]; path != "" && (isNew || r.differs == nil) {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

func (r *Remains) changesByPath(ctx context.Context, from, to string) (map[string]gitcmd.Change, error) {
	changes, err := r.git.Diff(ctx, from, to)
	byPath := make(map[string]gitcmd.Change, len(changes))
	for _, change := range changes {
		byPath[change.Path] = change
	}
	return byPath, err
}

// revertedPaths returns the paths that git revert has changed, if it was run for each of the commits. What those paths
// hold now is someone else's choice, even if it is the same again.
func (r *Remains) revertedPaths(ctx context.Context, commits []string) (map[string]bool, error) {
	var all []string
	for _, commit := range commits {
		live := r.RevertsOf(commit)
		if len(live) == 0 {
			return nil, nil
		}
		all = append(all, live...)
	}
	paths := map[string]bool{}
	for _, revert := range all {
		changes, err := r.git.Diff(ctx, revert+"^", revert)
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			paths[change.Path] = true
		}
	}
	return paths, nil
}

// follow returns the path at which the tip has a change, or "". later leads from that change to the tip.
func (r *Remains) follow(ctx context.Context, change gitcmd.Change, later map[string]gitcmd.Change) (string, error) {
	now, touched := later[change.Path]
	if !touched {
		return change.Path, nil
	}
	if now.To == "" || now.To == change.From || change.To == "" {
		return "", nil
	}
	if now.To.ID() == change.To.ID() && change.To.ID() != change.From.ID() {
		return now.Path, nil
	}
	contents, err := (&examination{git: r.git}).read(ctx, []gitcmd.Entry{change.From, change.To, now.To})
	if err != nil {
		return "", err
	}
	lines := func(entry gitcmd.Entry) lineCounts { return countLines(contents[entry.ID()]) }
	if !mostlyStands(lines(change.From), lines(change.To), lines(now.To)) {
		return "", nil
	}
	return now.Path, nil
}

// followRenames replaces, in the changes from head to the tip, each deletion of a file that was only renamed by the
// addition of the new name. A name that base has is not new: there a rename was taken back.
func (r *Remains) followRenames(ctx context.Context, base, head string, later map[string]gitcmd.Change) error {
	renames, err := r.git.Fields(ctx, "diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", head, r.tip)
	if err != nil {
		return err
	}
	const fieldsOfRename = 3 // the status, the old name and the new one
	for rename := range slices.Chunk(renames, fieldsOfRename) {
		earlier, err := r.git.EntryAt(ctx, base, rename[2])
		if err != nil {
			return err
		}
		if earlier == "" {
			later[rename[1]] = later[rename[2]]
		}
	}
	return nil
}

// mostlyStands reports whether a text still has most of the change from before to after. Since any edit of a line
// deletes it, deleted lines decide only where they are by far the larger part.
func mostlyStands(before, after, now lineCounts) bool {
	var added, deleted tally
	for line, count := range after {
		added.add(line, count-before[line], now[line]-before[line])
	}
	for line, count := range before {
		deleted.add(line, count-after[line], count-now[line])
	}
	if deleted.lines > 2*added.lines {
		return deleted.mostlyStands()
	}
	return added.mostlyStands()
}

// tally measures the lines that a change added, or those that it deleted. Long lines weigh more, since short ones are
// often alike by chance.
type tally struct{ lines, bytes, standing int }

// add counts a line that was changed so many times, of which some stand.
func (t *tally) add(line string, times, standing int) {
	if times > 0 && line != "" {
		t.lines += times
		t.bytes += times * len(line)
		t.standing += min(max(standing, 0), times) * len(line)
	}
}

func (t *tally) mostlyStands() bool { return 2*t.standing > t.bytes }
