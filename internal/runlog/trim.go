package runlog

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// MostInAll is the size to which the files of all runs in a clone are trimmed.
const MostInAll = 256 << 20

// Need says how much a task's files are still needed. The least needed go first.
type Need int

// The needs.
const (
	// Over is a task that nobody will work on again. Its sessions and prompts go with its log.
	Over Need = iota
	// Pending is a task that waits for a worker, and Awaited one that waits for a person. They lose only their logs.
	Pending
	Awaited
	// InUse is a task that is being worked on. It loses nothing.
	InUse
)

// Task is a task's directory of files.
type Task struct {
	Plan, ID string
	Need     Need

	dir     string
	files   []file
	written time.Time
}

type file struct {
	path string
	size int64
}

// Trim deletes files of the tasks in root/PLAN/TASK until at most limit bytes are left, or only what is needed. Among
// tasks of one need the oldest go first. If there is too much, judge is called to set the need of each task.
func Trim(root string, limit int64, judge func([]*Task) error) error {
	tasks, total := survey(root)
	if total <= limit {
		return nil
	}
	if err := judge(tasks); err != nil {
		return err
	}
	slices.SortFunc(tasks, func(a, b *Task) int {
		return cmp.Or(cmp.Compare(a.Need, b.Need), a.written.Compare(b.written))
	})
	var failure error
	for _, t := range tasks {
		if total <= limit {
			break
		}
		for _, f := range t.spare() {
			if err := os.Remove(f.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				failure = cmp.Or(failure, err)
			} else {
				total -= f.size
			}
		}
	}
	return failure
}

// spare returns the files that a task can do without. An empty one frees nothing, and may be a lock.
func (t *Task) spare() (files []file) {
	for _, f := range t.files {
		isLog := f.path == filepath.Join(t.dir, Name) || f.path == filepath.Join(t.dir, earlierName)
		if f.size > 0 && (t.Need == Over || isLog && t.Need != InUse) {
			files = append(files, f)
		}
	}
	return files
}

// survey finds the tasks and the size of their files. It passes over what it cannot read, such as another user's.
func survey(root string) (tasks []*Task, total int64) {
	for _, plan := range directoriesIn(root) {
		for _, id := range directoriesIn(filepath.Join(root, plan)) {
			t := &Task{Plan: plan, ID: id, Need: InUse, dir: filepath.Join(root, plan, id)}
			total += t.measure()
			tasks = append(tasks, t)
		}
	}
	return tasks, total
}

func directoriesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// measure lists a task's files, and returns their size. It follows no link.
func (t *Task) measure() (size int64) {
	_ = filepath.WalkDir(t.dir, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			t.files = append(t.files, file{path, info.Size()})
			size += info.Size()
			if info.ModTime().After(t.written) {
				t.written = info.ModTime()
			}
		}
		return nil
	})
	return size
}
