package gitstore

import (
	"context"
	"os"
	"slices"
	"strings"

	"lodestar/gitstore/internal/disk"
	"lodestar/gitstore/internal/odb"
	"lodestar/internal/failpoint"
)

// packGrowth is how many times more objects a pack must have than all smaller ones together to be left alone. The
// number of packs, and of times that an object is rewritten, is then logarithmic.
const packGrowth = 2

type ownPack struct {
	name string
	odb.Listing
}

type ownPacks []ownPack

func (packs ownPacks) close() {
	for _, p := range packs {
		_ = p.Close() // only read
	}
}

// ownPacks opens our packs, smallest first, and forgets those that git gc has replaced.
func (s *Store) ownPacks() (ownPacks, error) {
	names, err := disk.Names(s.notePath(ownNotes))
	if err != nil {
		return nil, err
	}
	var packs ownPacks
	for _, name := range names {
		p, err := s.openOwnPack(name)
		if disk.Absent(err) {
			if err := os.Remove(s.notePath(ownNotes, name)); err != nil {
				return packs, err
			}
			continue
		}
		if err != nil {
			return packs, err
		}
		packs = append(packs, p)
	}
	slices.SortFunc(packs, func(a, b ownPack) int { return a.Len() - b.Len() })
	return packs, nil
}

func (s *Store) openOwnPack(name string) (ownPack, error) {
	if _, err := os.Stat(s.packPath(name, ".pack")); err != nil {
		return ownPack{}, err
	}
	listing, err := odb.OpenListing(s.packPath(name, ".idx"), s.format)
	return ownPack{name: name, Listing: listing}, err
}

// joinPacks replaces our smaller packs, or all, by one that has all their objects, reachable or not.
func (s *Store) joinPacks(ctx context.Context, joinAll bool) error {
	if s.precious {
		return nil
	}
	names, list, err := s.packsToJoin(joinAll)
	if err != nil || len(names) < 2 {
		return err
	}
	joined, err := s.packObjects(ctx, list)
	if err != nil {
		if slices.ContainsFunc(names, func(name string) bool { return !exists(s.packPath(name, ".pack")) }) {
			return nil // git gc has taken them over, and dropped what was unreachable
		}
		return err
	}
	if err := failpoint.Hit("pack-joined"); err != nil {
		return err
	}
	for _, name := range names {
		// If git gc has replaced the joined pack already, its own may have the name of an old one. And git's
		// maintenance may have pinned an old one while they were being joined.
		if name != joined && exists(s.packPath(joined, ".pack")) && !s.pinned(name) {
			if err := s.removePack(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// packsToJoin returns the packs that break the progression, or all, and their objects one on each line.
func (s *Store) packsToJoin(joinAll bool) (names []string, list string, _ error) {
	all, err := s.ownPacks()
	defer all.close()
	if err != nil {
		return nil, "", err
	}
	packs := slices.DeleteFunc(slices.Clone(all), func(p ownPack) bool { return s.pinned(p.name) })
	count, smaller := 0, 0
	for i, p := range packs {
		if joinAll || p.Len() < packGrowth*smaller {
			count = i + 1
		}
		smaller += p.Len()
	}
	var lines strings.Builder
	for _, p := range packs[:count] {
		ids, err := p.IDs()
		if err != nil {
			return nil, "", err
		}
		for _, id := range ids {
			lines.WriteString(id.String() + "\n")
		}
		names = append(names, p.name)
	}
	return names, lines.String(), nil
}

// pinned reports whether git has attached something to a pack that its removal would break, or whether that cannot be
// told. Git's maintenance looks after such packs.
func (s *Store) pinned(name string) bool {
	for _, extension := range []string{".keep", ".bitmap", ".promisor", ".mtimes"} {
		if exists(s.packPath(name, extension)) {
			return true
		}
	}
	indexed, err := s.inMultiPackIndex(name)
	return indexed || err != nil
}

// removePack removes the .pack first: if it is interrupted, git gc collects an .idx that has none, but not the reverse.
func (s *Store) removePack(name string) error {
	for _, path := range []string{
		s.packPath(name, ".pack"), s.packPath(name, ".idx"), s.packPath(name, ".rev"), s.notePath(ownNotes, name),
	} {
		if err := unlessAbsent(os.Remove(path)); err != nil {
			return err
		}
		if err := failpoint.Hit("pack-remove"); err != nil {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
