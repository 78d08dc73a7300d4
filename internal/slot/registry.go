package slot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"lodestar/gitstore"
	"lodestar/internal/process"
	"lodestar/worktree"
)

// Registry is the slots of one clone.
type Registry struct{ Git *gitstore.Store }

// Record is what is needed to end the use of a slot, also when its checkout is gone.
type Record struct {
	Slot
	// Dir is the checkout. GitDir is its git directory, relative to the common one so that the clone can be moved.
	Dir    string `json:"dir"`
	GitDir string `json:"git_dir"`
	// Managed says that the checkout is one that Lodestar sets up and tears down.
	Managed bool `json:"managed,omitempty"`
	// Scratch says that the checkout is in use only while a process holds the slot.
	Scratch bool `json:"scratch,omitempty"`
	// SetUpBegun says that set-up was started since the last teardown, and Remains is what it left running.
	SetUpBegun bool            `json:"set_up_begun,omitempty"`
	Remains    process.Remains `json:"remains,omitzero"`
}

// Take returns the record of the checkout at dir, and first gives it the lowest free slot if it has none. A change
// that is given is made to the record.
func (r Registry) Take(ctx context.Context, dir string, change func(*Record)) (Record, error) {
	unlock, err := r.Git.Lock(ctx, "slots")
	if err != nil {
		return Record{}, err
	}
	defer unlock()
	gitDir := worktree.GitDir(dir)
	if _, err := os.Stat(filepath.Join(gitDir, "HEAD")); err != nil {
		return Record{}, fmt.Errorf("%s is not a checkout: %w", dir, err)
	}
	noted := notedIn(gitDir)
	stored := r.Read(noted)
	record := stored
	record.Slot, record.Dir = noted, dir
	record.GitDir, err = filepath.Rel(physical(r.Git.CommonDir()), physical(gitDir))
	if err != nil {
		return Record{}, err
	}
	if noted.Number == 0 {
		ports := lockPorts(ctx)
		defer ports.unlock()
		record.Slot, err = r.choose(ports)
		if err != nil {
			return Record{}, err
		}
	}
	if change != nil {
		change(&record)
	}
	if record != stored {
		err = writeJSON(r.recordPath(record.Number), record)
	}
	if err == nil && noted.Number == 0 {
		err = writeJSON(notePath(gitDir), record.Slot)
	}
	return record, err
}

// choose finds a slot that is in no record and no note. Notes count since the records may have been deleted.
func (r Registry) choose(ports machinePorts) (Slot, error) {
	numbers, firstPorts := map[int]bool{}, map[int]bool{}
	for _, record := range r.All() {
		numbers[record.Number], firstPorts[record.Port] = true, true
	}
	worktrees := filepath.Join(r.Git.CommonDir(), "worktrees")
	linked, _ := os.ReadDir(worktrees) // absent until there is one
	for _, entry := range linked {
		noted := notedIn(filepath.Join(worktrees, entry.Name()))
		numbers[noted.Number], firstPorts[noted.Port] = true, true
	}
	number := 1
	for numbers[number] {
		number++
	}
	port, err := ports.claim(preferredPort(r.Git.CommonDir(), number), firstPorts, r.recordPath(number))
	return Slot{Number: number, Port: port}, err
}

// Read returns the record of a slot, or the zero value if it has none.
func (r Registry) Read(s Slot) Record {
	var record Record
	if !readJSON(r.recordPath(s.Number), &record) || record.Slot != s {
		return Record{}
	}
	return record
}

// All returns the records.
func (r Registry) All() []Record {
	entries, _ := os.ReadDir(r.dir()) // absent until a slot is taken
	var records []Record
	for _, entry := range entries {
		var record Record
		if filepath.Ext(entry.Name()) == ".json" && readJSON(filepath.Join(r.dir(), entry.Name()), &record) {
			records = append(records, record)
		}
	}
	return records
}

// Hold waits until nobody else uses a slot's scratch checkout or tears it down, and keeps them from it until release.
func (r Registry) Hold(ctx context.Context, s Slot) (release func(), err error) {
	return r.Git.Lock(ctx, holdName(s))
}

// Abandoned calls end for each slot whose checkout is gone, or is a scratch one whose process is. It holds the slot
// meanwhile.
func (r Registry) Abandoned(ctx context.Context, end func(Record)) error {
	for _, seen := range r.All() {
		if !r.mayBeAbandoned(seen) {
			continue
		}
		release, free, err := r.Git.TryLock(holdName(seen.Slot))
		if err != nil {
			return err
		}
		if !free {
			continue
		}
		record, abandoned, err := r.lookAgain(ctx, seen.Slot)
		if abandoned {
			end(record)
		}
		release()
		if err != nil {
			return err
		}
	}
	return nil
}

// lookAgain takes the lock, without which a record can be seen before its note is written.
func (r Registry) lookAgain(ctx context.Context, s Slot) (record Record, abandoned bool, err error) {
	unlock, err := r.Git.Lock(ctx, "slots")
	if err != nil {
		return Record{}, false, err
	}
	defer unlock()
	record = r.Read(s)
	return record, record.Number != 0 && r.mayBeAbandoned(record), nil
}

func (r Registry) mayBeAbandoned(record Record) bool { return record.Scratch || !r.isNoted(record) }

func (r Registry) isNoted(record Record) bool { return notedIn(r.gitDirOf(record)) == record.Slot }

// Abandon takes a slot from its checkout. Nobody gets it until it is freed.
func (r Registry) Abandon(record Record) error {
	if !r.isNoted(record) {
		return nil
	}
	return remove(notePath(r.gitDirOf(record)))
}

// Free makes a slot that the caller holds available again.
func (r Registry) Free(ctx context.Context, record Record) error {
	unlock, err := r.Git.Lock(ctx, "slots")
	if err != nil {
		return err
	}
	defer unlock()
	path := r.recordPath(record.Number)
	dropClaim(record.Port, path)
	return errors.Join(remove(r.LogPath(record.Slot)), remove(path), r.Abandon(record))
}

// LogPath names the file for the output of a slot's set-up, and of the servers that it leaves running.
func (r Registry) LogPath(s Slot) string {
	return filepath.Join(r.dir(), strconv.Itoa(s.Number)+".log")
}

func (r Registry) dir() string { return filepath.Join(r.Git.LocalDir(), "slots") }

func (r Registry) recordPath(number int) string {
	return filepath.Join(r.dir(), strconv.Itoa(number)+".json")
}

func (r Registry) gitDirOf(record Record) string {
	return filepath.Join(physical(r.Git.CommonDir()), record.GitDir)
}

func holdName(s Slot) string { return "slot-" + strconv.Itoa(s.Number) }

// physical resolves the links in a path, if it can.
func physical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
