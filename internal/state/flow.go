package state

import (
	"cmp"
	"context"
	"strings"

	"lodestar/internal/flow"
	"lodestar/plan"
)

const (
	flowsDir  = "flows"
	activeDir = "active"
	// activePlan marks a flow on the plan itself. No task's id starts like it.
	activePlan = "_plan"
)

// FlowHistory returns up to n of the latest steps of the flows on a task, or on the plan for the empty task; all if n
// is negative.
func (p *Plan) FlowHistory(task string, n int) (flow.History, error) {
	return journalOf[flow.Step](p, flowsDir, task).last(n)
}

// FlowBody returns what was stored with a step: the flow's definition for a start, and the answer for a refusal.
func (p *Plan) FlowBody(task string, step flow.Step) ([]byte, error) {
	return journalOf[flow.Step](p, flowsDir, task).body(step.ID)
}

// PutFlowStep stores the step that follows last.
func (p *Plan) PutFlowStep(task string, last flow.Step, step *flow.Step, body []byte) error {
	steps := journalOf[flow.Step](p, flowsDir, task)
	step.ID, step.At = steps.stamp(last.At)
	// Two clones must not both move one flow on.
	p.contested = true
	marker := activeDir + "/" + cmp.Or(task, activePlan)
	if step.Status.Active() {
		p.tx.Put(marker, nil)
	} else {
		p.tx.Delete(marker)
	}
	return steps.put(step.ID, step, body)
}

// ActiveFlows lists the tasks whose flow is running or held. The empty task stands for the plan.
func (p *Plan) ActiveFlows() (tasks []string, err error) {
	entries, err := p.List(activeDir)
	for _, entry := range entries {
		if entry.Name == activePlan {
			tasks = append(tasks, "")
		} else if p.Node(entry.Name) != nil {
			tasks = append(tasks, entry.Name)
		}
	}
	return tasks, err
}

// FlowFiles returns the files of the project's own flows, by name.
func (s *Store) FlowFiles() (map[string][]byte, error) {
	t, err := s.view(ConfigRef)
	if err != nil {
		return nil, err
	}
	entries, err := t.List(flowsDir)
	files := map[string][]byte{}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name, ".yaml"); ok && plan.CheckID(name) == nil {
			files[name], err = t.read(flowsDir + "/" + entry.Name)
			if err != nil {
				return nil, err
			}
		}
	}
	return files, err
}

// PutFlowFile stores the file of one of the project's own flows.
func (s *Store) PutFlowFile(ctx context.Context, e Event, name string, file []byte) error {
	return s.update(ctx, ConfigRef, func(t *tree) error {
		t.Describe(e)
		return t.put(flowsDir+"/"+name+".yaml", file)
	})
}
