package gitstore

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lodestar/gitstore/internal/odb"
	"lodestar/internal/failpoint"
)

// PackResult says what Pack did.
type PackResult struct {
	// Objects is the number of loose objects that were packed.
	Objects int
	// Packs is the number of packs of this package's making that there are now.
	Packs int
	// Skipped is true if another Pack was running, so that this one did nothing.
	Skipped bool
}

// Pack moves the loose objects of the refs under the prefixes into a pack, joins this package's packs so that they stay
// few, and packs the repository's refs. It runs git, and its cost follows what was written since it last ran.
//
// An object's old copy is removed only when the new one is durable, so Pack may be killed, and may run beside writers
// and git gc. It does not wait for another Pack.
func (s *Store) Pack(ctx context.Context, prefixes ...string) (PackResult, error) {
	return s.tryPack(ctx, prefixes, false)
}

// Compact is Pack that joins all of this package's packs, at a cost that follows their size. It saves the space of the
// whole copy that each pack has to hold of every file and directory that changed in it.
func (s *Store) Compact(ctx context.Context, prefixes ...string) (PackResult, error) {
	return s.tryPack(ctx, prefixes, true)
}

func (s *Store) tryPack(ctx context.Context, prefixes []string, joinAll bool) (PackResult, error) {
	unlock, ok, err := s.TryLock("gitstore pack")
	if !ok {
		return PackResult{Skipped: err == nil}, err
	}
	defer unlock()
	result, err := s.pack(ctx, prefixes, joinAll)
	if ctx.Err() == nil {
		// Also after a failure, or PackDue would have every later write start another Pack that fails.
		loose, packs := s.packSample()
		err = errors.Join(err, s.writeNote(leftNote, strings.Join(slices.Concat(loose, packs), "\n")))
	}
	if err != nil {
		return result, writeError("pack objects", explain(err, s.packDir()))
	}
	return result, nil
}

func (s *Store) pack(ctx context.Context, prefixes []string, joinAll bool) (result PackResult, err error) {
	tips := s.packedTips()
	revisions, err := s.advanceTips(tips, prefixes)
	if err != nil {
		return result, err
	}
	// Listed after the refs, so that all they reach is in the list.
	loose, err := odb.Loose(s.objectDir(), s.format)
	if err != nil {
		return result, err
	}
	result.Objects, err = s.packLoose(ctx, revisions, loose)
	if err != nil {
		return result, err
	}
	if err := s.joinPacks(ctx, joinAll); err != nil {
		return result, err
	}
	result.Packs, err = s.pruneLoose(loose)
	if err != nil {
		return result, err
	}
	if err := s.notePackedTips(tips); err != nil {
		return result, err
	}
	git := s.git(s.commonDir).WithConfig("core.packedRefsTimeout=5000", "reftable.lockTimeout=5000")
	return result, git.Run(ctx, "pack-refs", "--all")
}

// advanceTips brings tips up to date, and returns the ranges that they moved over as input for rev-list.
func (s *Store) advanceTips(tips map[string]Hash, prefixes []string) (string, error) {
	var revisions strings.Builder
	for _, prefix := range prefixes {
		refs, err := s.Refs(prefix)
		if err != nil {
			return "", err
		}
		before := maps.Clone(tips)
		maps.DeleteFunc(tips, func(ref string, _ Hash) bool { return strings.HasPrefix(ref, prefix) })
		for _, ref := range refs {
			if ref.Hash == "" {
				continue
			}
			tips[ref.Name] = ref.Hash
			if old := before[ref.Name]; old != ref.Hash {
				revisions.WriteString(string(ref.Hash) + "\n")
				if old != "" {
					revisions.WriteString("^" + string(old) + "\n")
				}
			}
		}
	}
	return revisions.String(), nil
}

// packLoose packs those of the loose objects that the revisions reach. It does not use pack-objects --unpacked, which
// walks all history.
func (s *Store) packLoose(ctx context.Context, revisions string, loose []odb.ID) (int, error) {
	if revisions == "" || len(loose) == 0 {
		return 0, nil
	}
	reached, err := s.git(s.commonDir).WithInput(revisions).
		Output(ctx, "rev-list", "--objects", "--missing=allow-any", "--ignore-missing", "--stdin")
	if err != nil {
		return 0, err
	}
	isLoose := make(map[string]bool, len(loose))
	for _, id := range loose {
		isLoose[id.String()] = true
	}
	// Each line keeps its path, by which git finds the versions of a file to make deltas between.
	var list strings.Builder
	count := 0
	for line := range strings.Lines(string(reached)) {
		if isLoose[line[:min(len(line), 2*int(s.format))]] {
			list.WriteString(line)
			count++
		}
	}
	if count == 0 {
		return 0, nil
	}
	if _, err := s.packObjects(ctx, list.String()); err != nil {
		return 0, err
	}
	return count, failpoint.Hit("pack-written")
}

// packObjects writes a durable pack of the listed objects, and returns its name.
func (s *Store) packObjects(ctx context.Context, list string) (string, error) {
	git := s.git(s.commonDir).WithConfig("pack.packSizeLimit=0", "pack.indexVersion=2", "pack.writeReverseIndex=false")
	// Every read of a packed object pays for its chain of deltas, so chains are shorter than git's 50.
	sum, err := git.WithInput(list).Line(ctx, "pack-objects", "--quiet", "--delta-base-offset", "--window=10",
		"--depth=20", "--threads=1", filepath.Join(s.packDir(), "pack"))
	if err != nil {
		return "", err
	}
	b := s.policy.Begin()
	defer b.Close()
	b.Changed(s.packDir())
	if err := b.Flush(); err != nil {
		return "", err
	}
	return "pack-" + sum, s.adoptPack("pack-" + sum)
}

// pruneLoose removes the loose objects that our packs hold, and returns the number of those packs. Unlike git
// prune-packed it keeps the directories, which the next writes would have to make and sync again.
func (s *Store) pruneLoose(loose []odb.ID) (int, error) {
	packs, err := s.ownPacks()
	defer packs.close()
	if err != nil {
		return 0, err
	}
	for _, p := range packs {
		touched := false
		for _, id := range loose {
			if !p.Has(id) {
				continue
			}
			if !touched {
				// The loose copy's time may be all that keeps gc from an object that no ref names yet.
				now := time.Now()
				touched = os.Chtimes(s.packPath(p.name, ".pack"), now, now) == nil
				if !touched {
					break
				}
			}
			if err := unlessAbsent(os.Remove(odb.LoosePath(s.objectDir(), id))); err != nil {
				return 0, err
			}
			if err := failpoint.Hit("pack-prune"); err != nil {
				return 0, err
			}
		}
	}
	return len(packs), nil
}

func (s *Store) packDir() string { return filepath.Join(s.objectDir(), "pack") }

func (s *Store) packPath(name, extension string) string {
	return filepath.Join(s.packDir(), name+extension)
}
