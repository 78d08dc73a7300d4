package state

import (
	"context"
	"errors"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/settings"
)

// Repair mends what Inspect finds on a ref, as far as history allows, and only ever adds commits. A damaged file gets
// its last sound version back, or is removed if it never had one; all other files stay as they are. A ref that cannot
// be read at all goes back to the last sound commit that can be found. Newer data is left alone.
//
// It returns the commit that each file was restored from, which is empty for one that was removed. The key for the
// whole ref is "".
func (s *Store) Repair(ctx context.Context, ref string, e Event) (from map[string]gitstore.Hash, err error) {
	defer s.Refresh()
	main, err := mainRecord(ref)
	if main == "" || err != nil {
		return nil, err
	}
	whole, err := s.restoreRef(ctx, ref, e)
	if err != nil {
		return nil, err
	}
	var before gitstore.Hash
	after, err := s.Git.Update(ctx, ref, func(tx *gitstore.Tx) (err error) {
		before = tx.Commit()
		if before == "" {
			return nil
		}
		from, err = s.repairFiles(ref, tx, e)
		return err
	})
	if err != nil {
		return nil, err
	}
	s.Wrote = s.Wrote || whole != "" || after != before
	if whole != "" && from != nil {
		from[""] = whole
	}
	return from, nil
}

func (s *Store) repairFiles(ref string, tx *gitstore.Tx, e Event) (map[string]gitstore.Hash, error) {
	stored, files, err := s.changesSince(ref, tx.Commit(), "")
	if err != nil {
		return nil, err
	}
	from := map[string]gitstore.Hash{}
	for _, problem := range stored.inspect(files) {
		damage, ok := errors.AsType[*DamagedError](problem)
		switch {
		case !ok:
			return nil, problem
		case errors.Is(damage, errCaseClash), isIndexFile(damage.Path):
		default:
			from[damage.Path] = s.restoreFile(stored, tx, damage.Path)
		}
	}
	if strings.HasPrefix(ref, PlanPrefix) {
		mode := settings.OnVerified
		if config, err := s.Settings(); err == nil {
			mode = config.UnblockOn
		}
		tx.Delete(summaryFile) // a plan without it is indexed anew
		if err := s.withMode(mode).editPlan(ref, tx, (*Plan).reindex); err != nil {
			return nil, err
		}
	}
	tx.Describe(e.author(), s.Now(), e.message())
	return from, nil
}

// restoreFile puts the latest sound version of a file into tx, and returns the commit that had it.
func (s *Store) restoreFile(stored *tree, tx *gitstore.Tx, file string) gitstore.Hash {
	tried := map[gitstore.Hash]bool{"": true}
	for commit, err := range s.Git.Log(stored.Commit(), "") {
		if err != nil {
			break // history ends where it cannot be read
		}
		snapshot, err := s.Git.At(commit.Hash)
		if err != nil {
			continue
		}
		old := &tree{Snapshot: snapshot, ref: stored.ref}
		hash, _ := old.Hash(file)
		if tried[hash] {
			continue
		}
		tried[hash] = true
		if data, err := old.Read(file); err == nil && old.inspectFile(file) == nil {
			tx.Delete(file) // a directory may have taken its place
			tx.Put(file, data)
			return commit.Hash
		}
	}
	main, _ := mainRecord(stored.ref)
	if owner, body := stored.pair(file); owner != "" {
		tx.Delete(owner)
		tx.Delete(body)
	} else if !slices.Contains([]string{formatFile, main}, file) {
		tx.Delete(file)
	}
	return ""
}
