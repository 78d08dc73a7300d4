package gitstore

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/gitstore/internal/disk"
	"lodestar/internal/gitcmd/gitfile"
)

// Pack keeps notes in LocalDir/packing. Losing them costs time and never objects, so they are not synced.
const (
	// ownNotes is a directory with an empty file for each pack that this package made, and may therefore replace.
	ownNotes = "own"
	// tipsNote has a line "<hash> <ref>" for each ref, below which nothing is loose.
	tipsNote = "tips"
	// leftNote names the sampled loose objects, and our packs, that the last Pack left.
	leftNote = "left"
)

// Git sets off gc --auto at more than 27 files in this directory, standing for 6,700 loose objects, or at more than 50
// packs.
const (
	sampleDir = "17"
	// dueLoose new files in the sample stand for about 2,000 objects.
	dueLoose = 8
	// At urgentLoose files, whoever made them, any new one makes packing due.
	urgentLoose = 20
	duePacks    = 8
)

// PackDue estimates, from two small directories, whether enough has been written since the last Pack to call it again.
// It is true well before git would start gc --auto. Loose objects that Pack had to leave, such as those of the user's
// own commits, do not keep it true.
func (s *Store) PackDue() bool {
	loose, packs := s.packSample()
	if len(loose) < dueLoose && len(packs) < duePacks {
		return false
	}
	left := strings.Fields(s.readNote(leftNote))
	isLeft := func(name string) bool { return slices.Contains(left, name) }
	urgent := len(loose) >= urgentLoose
	newLoose, newPacks := len(slices.DeleteFunc(loose, isLeft)), len(slices.DeleteFunc(packs, isLeft))
	return newLoose >= dueLoose || urgent && newLoose > 0 || newPacks >= duePacks
}

// packSample takes a directory that cannot be read for an empty one: packing would not work there either.
func (s *Store) packSample() (loose, packs []string) {
	loose, _ = disk.Names(filepath.Join(s.objectDir(), sampleDir))
	packs, _ = disk.Names(s.notePath(ownNotes))
	return loose, packs
}

func (s *Store) notePath(name ...string) string {
	return filepath.Join(s.LocalDir(), "packing", filepath.Join(name...))
}

func (s *Store) readNote(name string) string {
	data, _ := disk.ReadFile(s.notePath(name))
	return string(data)
}

// writeNote replaces a note whole. The caller holds the packing lock.
func (s *Store) writeNote(name, text string) error {
	b := disk.Policy{Sharing: s.policy.Sharing}.Begin()
	defer b.Close()
	path := s.notePath(name)
	if err := unlessAbsent(os.Remove(path + ".new")); err != nil {
		return err
	}
	if err := b.InDir(filepath.Dir(path), func() error { return b.Create(path+".new", []byte(text), 0o666) }); err != nil {
		return err
	}
	if err := b.Flush(); err != nil {
		return err
	}
	return b.Rename(path+".new", path)
}

// adoptPack notes that a pack is ours. It is not told by its name, because other git libraries read only pack-<hash>.
func (s *Store) adoptPack(name string) error {
	path := s.notePath(ownNotes, name)
	return s.policy.Begin().InDir(filepath.Dir(path), func() error {
		f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o666)
		if err != nil {
			return err
		}
		return errors.Join(f.Close(), gitfile.Share(path))
	})
}

func (s *Store) packedTips() map[string]Hash {
	tips := map[string]Hash{}
	for line := range strings.Lines(s.readNote(tipsNote)) {
		hash, ref, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if _, ok := s.format.Parse(hash); ok {
			tips[ref] = Hash(hash)
		}
	}
	return tips
}

func (s *Store) notePackedTips(tips map[string]Hash) error {
	var text strings.Builder
	for ref, hash := range tips {
		text.WriteString(string(hash) + " " + ref + "\n")
	}
	return s.writeNote(tipsNote, text.String())
}
