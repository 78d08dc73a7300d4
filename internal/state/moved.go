package state

import (
	"lodestar/gitstore"
	"lodestar/internal/state/record"
	"lodestar/plan"
)

const movedDir = "moved"

// MovedTask is what a plan remembers of a task that went to another: its record as it was then, and where it went.
type MovedTask struct {
	plan.Task `yaml:",inline"`
	ToPlan    string `yaml:"to_plan"`
	ToID      string `yaml:"to_id"`
}

func movedPath(uid string) string { return movedDir + "/" + plan.MapID(uid) + ".yaml" }

// MovedTasks returns the tasks that went to other plans.
func (p *Plan) MovedTasks() ([]MovedTask, error) {
	uids, err := p.records(movedDir)
	if err != nil {
		return nil, err
	}
	moved := make([]MovedTask, len(uids))
	for i, uid := range uids {
		if _, err := p.decode(movedPath(uid), &moved[i]); err != nil {
			return nil, err
		}
	}
	return moved, nil
}

// MoveOut removes a task with its records, and remembers where it went.
func (p *Plan) MoveOut(moved MovedTask) error {
	if err := p.encode(movedPath(moved.UID), &record.Record{}, &moved); err != nil {
		return err
	}
	p.DeleteRecords(moved.ID)
	return p.Replace(nil, []string{moved.ID})
}

// ForgetMoved forgets that a task went to another plan.
func (p *Plan) ForgetMoved(uid string) { p.tx.Delete(movedPath(uid)) }

// TaskRecords holds copies of a task's thread, handoffs, verdicts and other records.
type TaskRecords map[recordName]string

// recordName names a file below a task's own directory in one of taskDirs.
type recordName struct{ dir, path string }

// TaskRecords reads all that is kept under a task's id but its own record.
func (p *Plan) TaskRecords(task string) (TaskRecords, error) {
	records := TaskRecords{}
	for _, dir := range taskDirs() {
		files, err := gitstore.Diff(p.Snapshot, nowhere, p.Snapshot, sharded(dir, task))
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			content, err := p.read(sharded(dir, task) + "/" + file.Path)
			if err != nil {
				return nil, err
			}
			records[recordName{dir, file.Path}] = string(content)
		}
	}
	return records, nil
}

// PutTaskRecords adds to a task's records those that it had in another plan.
func (p *Plan) PutTaskRecords(task string, records TaskRecords) error {
	for name, content := range records {
		p.tx.Put(sharded(name.dir, task)+"/"+name.path, []byte(content))
	}
	return p.readdressThread(task)
}
