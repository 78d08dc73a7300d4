package state

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lodestar/gitstore"
)

const (
	// upkeepLock is held for as long as Collect runs.
	upkeepLock = "upkeep"
	// upkeepGrace is how long a process that was told to pack has to take that lock, and so also the shortest time
	// between two attempts that fail.
	upkeepGrace = 10 * time.Second
	// manyTasks is how many tasks one command must write for a search to be slow until their text is cached.
	manyTasks = 3000
)

// upkeepMark exists from when a caller is told to pack until packing has succeeded.
func (s *Store) upkeepMark() string { return filepath.Join(s.Git.LocalDir(), "upkeep") }

// UpkeepAllowed reports whether the user lets gc start by itself in the background.
func (s *Store) UpkeepAllowed() bool {
	auto, _ := s.Git.Config("lodestar.autoGC")
	return !slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(auto))
}

// UpkeepDue reports, cheaply, whether the caller should have Collect started. Of many writers that ask at once, one is
// told so.
func (s *Store) UpkeepDue() bool {
	wroteMany := s.tasksWritten >= manyTasks
	if !wroteMany && !s.Git.PackDue() {
		return false
	}
	if !s.UpkeepAllowed() {
		return false
	}
	if wroteMany { // a Collect that is under way may have cached the text from before
		return writeLocal(s.upkeepMark(), nil) == nil
	}
	unlock, ok, _ := s.Git.TryLock(upkeepLock) // where no lock can be taken, nothing can be packed
	if !ok {
		return false
	}
	defer unlock()
	if mark, err := os.Stat(s.upkeepMark()); err == nil && time.Since(mark.ModTime()).Abs() < upkeepGrace {
		return false
	}
	return s.Git.PackDue() && writeLocal(s.upkeepMark(), nil) == nil
}

// Collect packs the state's loose objects and refreshes the local caches. It first waits for another Collect to end.
// If thorough, it also joins all packs into one.
func (s *Store) Collect(ctx context.Context, thorough bool) (total gitstore.PackResult, err error) {
	// Nobody starts another Collect while this one runs, so it takes in what busy writers add meanwhile.
	const passes, worthAnother = 4, 1000
	unlock, err := s.Git.Lock(ctx, upkeepLock)
	if err != nil {
		return total, err
	}
	defer unlock()
	pack := s.Git.Pack
	if thorough {
		pack = s.Git.Compact
	}
	for range passes {
		var pass gitstore.PackResult
		pass, err = pack(ctx, RefPrefix, RemotesPrefix)
		total.Objects += pass.Objects
		total.Packs = pass.Packs
		if err != nil || pass.Objects < worthAnother {
			break
		}
	}
	err = errors.Join(err, s.cacheClaims(ctx), s.cacheTexts(ctx), s.CacheEndedPlans())
	if err == nil {
		_ = os.Remove(s.upkeepMark()) // one that stays only delays the next packing
	}
	return total, err
}
