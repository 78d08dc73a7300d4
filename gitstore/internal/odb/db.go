package odb

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"lodestar/gitstore/internal/cache"
	"lodestar/gitstore/internal/disk"
)

// DB is an object directory with its alternates. It is safe for concurrent use, also beside a repack.
type DB struct {
	dir    string
	format Format
	// bulk is set if packs are read by whole pages, and tried before loose objects.
	bulk      bool
	inflaters sync.Pool
	bases     *cache.Cache[location, Object]

	// mu is held for reading while a pack is in use, so that a scan does not close it.
	mu         sync.RWMutex
	alternates []string
	packs      []*pack
	// scans counts the scans that found a change.
	scans int
	// recent is the position of the pack that had the last object, and likely has the next.
	recent atomic.Int64
}

// Open prepares to use the objects in dir. It touches no file.
func Open(dir string, format Format) *DB {
	return &DB{
		dir:       dir,
		format:    format,
		inflaters: sync.Pool{New: func() any { return newInflater() }},
		bases:     cache.New[location, Object](4 << 20),
	}
}

// OpenBulk is Open for reading thousands of objects, most of which are in packs.
func OpenBulk(dir string, format Format) *DB {
	db := Open(dir, format)
	db.bulk = true
	return db
}

// Close closes the packs.
func (db *DB) Close() (err error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	for _, p := range db.packs {
		err = errors.Join(err, p.close())
	}
	db.packs = nil
	return err
}

// Read returns an object, or ErrMissing.
func (db *DB) Read(id ID) (o Object, err error) {
	err = db.search(id,
		func(dir string) (err error) { o, err = db.readLoose(dir, id); return err },
		func(at location) (err error) { o, err = db.readPacked(at); return err })
	o.ID = id
	return o, err
}

// Has reports whether an object exists now.
func (db *DB) Has(id ID) (bool, error) {
	exists := func(path string) error {
		_, err := os.Stat(path)
		if disk.Absent(err) {
			return ErrMissing
		}
		return err
	}
	err := db.search(id,
		func(dir string) error { return exists(LoosePath(dir, id)) },
		func(at location) error { return exists(at.pack.path + ".pack") }) // an open pack outlives its removal
	if errors.Is(err, ErrMissing) {
		return false, nil
	}
	return err == nil, err
}

// search tries each place that may hold id until one succeeds. Git writes an object's new pack before it removes the
// old copy, so a miss is final only if the list of packs is the same afterwards.
func (db *DB) search(id ID, loose func(dir string) error, packed func(location) error) error {
	for looks := 0; ; looks++ {
		seen, err := db.searchKnown(id, loose, packed)
		if err == nil {
			return nil
		}
		now, scanErr := db.scan()
		if scanErr != nil {
			return scanErr
		}
		// The second look finds an object that gc turned from packed to loose during the first.
		if now == seen && looks > 0 {
			return err
		}
	}
}

func (db *DB) searchKnown(id ID, loose func(dir string) error, packed func(location) error) (scans int, _ error) {
	db.mu.RLock()
	defer db.mu.RUnlock()
	failure := ErrMissing
	// A damaged copy is reported only if there is no sound one.
	found := func(place string, err error) bool {
		if err != nil && !errors.Is(err, ErrMissing) {
			failure = fmt.Errorf("read object %s in %s: %w", id, place, err)
		}
		return err == nil
	}
	if !db.bulk && found(db.dir, loose(db.dir)) {
		return db.scans, nil
	}
	first := int(db.recent.Load())
	for i := range db.packs {
		i = (first + i) % len(db.packs)
		at, err := db.packs[i].find(id)
		if err == nil {
			err = packed(at)
		}
		if found(db.packs[i].path, err) {
			db.recent.Store(int64(i))
			return db.scans, nil
		}
	}
	if db.bulk && found(db.dir, loose(db.dir)) {
		return db.scans, nil
	}
	for _, dir := range db.alternates {
		if found(dir, loose(dir)) {
			return db.scans, nil
		}
	}
	return db.scans, failure
}

// scan brings the lists of alternates and packs up to date.
func (db *DB) scan() (scans int, _ error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	dirs, err := withAlternates(db.dir)
	if err != nil {
		return 0, err
	}
	gone := make(map[string]*pack, len(db.packs))
	for _, p := range db.packs {
		gone[p.path] = p
	}
	var packs []*pack
	for _, dir := range dirs {
		names, err := disk.Names(filepath.Join(dir, "pack"))
		if err != nil {
			return 0, err
		}
		slices.Sort(names)
		for _, name := range names {
			base, isIndex := strings.CutSuffix(name, ".idx")
			if _, whole := slices.BinarySearch(names, base+".pack"); !isIndex || !whole {
				continue
			}
			path := filepath.Join(dir, "pack", base)
			p := gone[path]
			if p == nil {
				p = &pack{path: path, format: db.format, paged: db.bulk}
			}
			delete(gone, path)
			packs = append(packs, p)
		}
	}
	for _, p := range gone {
		_ = p.close() // only read
	}
	if !slices.Equal(packs, db.packs) || !slices.Equal(dirs[1:], db.alternates) {
		db.packs, db.alternates = packs, dirs[1:]
		db.scans++
	}
	return db.scans, nil
}

// withAlternates returns dir and then every directory that it borrows objects from, directly or not.
func withAlternates(dir string) ([]string, error) {
	dirs := []string{dir}
	add := func(from, path string) {
		if path == "" || path[0] == '#' {
			return
		}
		if plain, err := strconv.Unquote(path); path[0] == '"' && err == nil {
			path = plain
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(from, path)
		}
		// Git, too, passes over an alternate that has gone.
		if path, err := filepath.EvalSymlinks(path); err == nil && !slices.Contains(dirs, path) {
			dirs = append(dirs, path)
		}
	}
	for _, path := range filepath.SplitList(os.Getenv("GIT_ALTERNATE_OBJECT_DIRECTORIES")) {
		add("", path)
	}
	for i := 0; i < len(dirs); i++ {
		list, err := disk.ReadFile(filepath.Join(dirs[i], "info", "alternates"))
		if err != nil && !disk.Absent(err) {
			return nil, err
		}
		for line := range strings.Lines(string(list)) {
			add(dirs[i], strings.TrimRight(line, "\r\n"))
		}
	}
	return dirs, nil
}
