package state

import (
	"fmt"
	"slices"

	"lodestar/internal/state/record"
	"lodestar/plan"
)

const tasksDir = "tasks"

type storedTask struct {
	plan.Task
	record record.Record
	// contestedFields and code sum the task up as it was read, so that a write can tell what changed.
	contestedFields, code string
}

// Node returns a task's index row, or nil. It decodes no YAML.
func (p *Plan) Node(id string) *plan.Node { return p.index.Get(id) }

// Nodes returns every task's index row, in file order.
func (p *Plan) Nodes() []*plan.Node {
	nodes := p.index.All()
	slices.SortFunc(nodes, plan.FileOrder)
	return nodes
}

// Task returns a task's record, the same pointer each time, or a *NotFoundError.
func (p *Plan) Task(id string) (*plan.Task, error) {
	if p.tasks[id] == nil && p.Node(id) == nil {
		return nil, &NotFoundError{"task", id}
	}
	return p.readTask(id)
}

// Tasks returns every task's record, in file order.
func (p *Plan) Tasks() ([]plan.Task, error) {
	var tasks []plan.Task
	for _, n := range p.Nodes() {
		t, err := p.readTask(n.ID)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, *t)
	}
	return tasks, nil
}

func (p *Plan) readTask(id string) (*plan.Task, error) {
	if t := p.tasks[id]; t != nil {
		return &t.Task, nil
	}
	t := &storedTask{}
	var err error
	t.record, err = p.decode(taskPath(id), &t.Task)
	if err != nil {
		return nil, err
	}
	if err := checkTask(&t.Task, id); err != nil {
		return nil, p.damaged(taskPath(id), err)
	}
	p.tasks[id] = t
	if p.tx != nil {
		t.contestedFields = contestedFields(&t.Task)
		t.code = t.Progress.Commit + t.Progress.Landed
	}
	return &t.Task, nil
}

// Add stores a new task at the end of the plan. Besides Save's errors it returns an *ExistsError.
func (p *Plan) Add(t *plan.Task) error {
	if other := p.index.folded(t.ID); other != nil {
		return &ExistsError{"task", other.ID}
	}
	counts := p.Counts()
	if counts.Total >= plan.MaxTasks {
		return fmt.Errorf("plan %s is %w: it has %d tasks, which is the limit", p.ID, plan.ErrTooLarge, counts.Total)
	}
	t.Order = counts.lastOrder + 1
	_, err := p.Save(t)
	return err
}

// Save stores a task, and returns the tasks that the change made ready. It refuses a new link with a
// *plan.UnknownTaskError or a *plan.CycleError.
func (p *Plan) Save(t *plan.Task) ([]*plan.Node, error) {
	broken := p.Counts().Broken
	old := p.Node(t.ID)
	relinked := old == nil || old.Parent != t.Parent || !slices.Equal(old.DependsOn, t.DependsOn)
	ready, err := p.Graph.Put(t)
	if err != nil {
		return nil, err
	}
	if broken > 0 && relinked {
		if cycles := p.Graph.Rebuild(); len(cycles) > 0 && p.Counts().Broken > broken {
			return nil, cycles[0]
		}
	}
	return ready, p.writeTask(t)
}

// Replace stores many tasks and removes others, whatever their links, and rebuilds the index.
func (p *Plan) Replace(tasks []plan.Task, remove []string) error {
	for _, id := range remove {
		p.contested = true
		p.dropSaved(id)
		p.index.remove(id)
		delete(p.tasks, id)
		p.tx.Delete(taskPath(id))
	}
	for i := range tasks {
		t := &tasks[i]
		if p.Node(t.ID) != nil {
			if _, err := p.readTask(t.ID); err != nil {
				return err
			}
		} else if other := p.index.folded(t.ID); other != nil {
			return &ExistsError{"task", other.ID}
		}
		p.index.Set(t.Node())
		if err := p.writeTask(t); err != nil {
			return err
		}
	}
	p.Graph.Rebuild()
	if total := p.Counts().Total; total > plan.MaxTasks {
		return fmt.Errorf("plan %s would be %w: %d tasks, and the limit is %d", p.ID, plan.ErrTooLarge, total, plan.MaxTasks)
	}
	return nil
}

func (p *Plan) writeTask(t *plan.Task) error {
	stored := p.tasks[t.ID]
	if stored == nil {
		stored = &storedTask{}
		p.tasks[t.ID] = stored
	}
	p.store.tasksWritten++
	p.noteChange(stored, t)
	stored.Task = *t
	p.index.setLease(t)
	return p.encode(taskPath(t.ID), &stored.record, t)
}
