package watch

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"lodestar/internal/ops"
	"lodestar/internal/ops/agents"
	"lodestar/internal/ops/report"
	"lodestar/internal/term"
	"lodestar/plan"
)

// slot holds the latest of one kind of read. At most one is under way, so a burst of changes or keys queues nothing.
type slot[Key comparable, Value any] struct {
	// asked is what the last read was for, and has is what value is. They differ after a read that failed.
	asked, has Key
	value      Value
	err        error
	busy       bool
}

type result[Key comparable, Value any] struct {
	key   Key
	value Value
	err   error
}

// want returns the read that brings the slot to key, or nil. bubbletea runs it on a goroutine of its own.
func (s *slot[Key, Value]) want(key Key, read func() (Value, error)) tea.Cmd {
	if s.busy || s.asked == key {
		return nil
	}
	s.busy, s.asked = true, key
	return func() tea.Msg {
		value, err := read()
		return result[Key, Value]{key, value, err}
	}
}

// take stores a result. After an error the last good value stays.
func (s *slot[Key, Value]) take(r result[Key, Value]) {
	s.busy, s.err = false, r.err
	if r.err == nil {
		s.has, s.value = r.key, r.value
	}
}

// retry lets a read that failed be made again.
func (s *slot[Key, Value]) retry() {
	if s.err != nil && !s.busy {
		s.asked = *new(Key)
	}
}

// version names a subject as it is now. A heartbeat leaves it alone. A lease that runs out makes no commit, hence
// claimed.
type version struct {
	subject
	revision string
	claimed  int
}

func (m *model) version(s subject) version {
	p := m.overview.value.plan(s.plan)
	return version{s, p.Revision, p.Counts.Claimed}
}

// load starts the reads that the screen lacks.
func (m *model) load() tea.Cmd {
	reads := []tea.Cmd{m.overview.want(m.generation, func() (overview, error) {
		o, err := m.observer.Overview(m.ctx)
		return indexOverview(o), err
	})}
	if m.overview.has == 0 {
		return m.guarded(reads)
	}
	shown := m.detailed()
	listed := shown.plan
	if m.screen == tasksScreen || m.screen == pageScreen {
		listed = m.tasks.plan
	}
	if listed != "" {
		reads = append(reads, m.plan.want(m.version(subject{plan: listed}), func() (planData, error) {
			view, err := m.observer.Plan(m.ctx, listed, "")
			return indexPlan(view), err
		}))
	}
	if shown.plan != "" {
		reads = append(reads, m.details.want(m.version(shown), func() (report.TaskDetails, error) {
			return m.observer.Task(m.ctx, shown.plan, shown.task, "")
		}))
	}
	return m.guarded(reads)
}

// guarded makes sure that no read or operation runs once Run has returned, when the repository is closed.
func (m *model) guarded(reads []tea.Cmd) tea.Cmd {
	for i, read := range reads {
		if read != nil {
			reads[i] = func() tea.Msg {
				m.reading.RLock()
				defer m.reading.RUnlock()
				return read()
			}
		}
	}
	return tea.Batch(reads...)
}

// detailed returns the subject whose page is on the screen, alone or beside a list.
func (m *model) detailed() subject {
	if m.screen == pageScreen || m.wide() {
		return m.selected()
	}
	return subject{}
}

// failure returns why something on the screen could not be read.
func (m *model) failure() error {
	switch {
	case m.overview.err != nil:
		return m.overview.err
	case m.plan.err != nil && m.screen == tasksScreen && m.plan.asked.plan == m.tasks.plan:
		return m.plan.err
	case m.details.asked.subject == m.detailed():
		return m.details.err
	}
	return nil
}

type overview struct {
	report.Overview
	agentRows []agentRow
	// stages has where each flow stands.
	stages map[subject]string
}

// plan returns the plan with this id, or an empty one.
func (o *overview) plan(id string) report.PlanRevision {
	if i := slices.IndexFunc(o.Plans, func(p report.PlanRevision) bool { return p.ID == id }); i >= 0 {
		return o.Plans[i]
	}
	return report.PlanRevision{}
}

// agentRow is an agent with one of its claims, or with none.
type agentRow struct {
	// key stays the same when the agent moves on to another task.
	key   string
	agent agents.Agent
	claim ops.Claim
	stage string
}

func indexOverview(o report.Overview) overview {
	var agentRows []agentRow
	claims, stages := map[string][]ops.Claim{}, map[subject]string{}
	for _, c := range o.Claims {
		claims[c.AgentID] = append(claims[c.AgentID], c.Claim)
	}
	for _, f := range o.Flows {
		stages[subject{f.Plan, f.TaskID}] = f.Stage
	}
	for _, a := range o.Agents {
		if len(claims[a.AgentID]) == 0 {
			agentRows = append(agentRows, agentRow{key: a.AgentID, agent: a})
		}
		for i, c := range claims[a.AgentID] {
			agentRows = append(agentRows, agentRow{a.AgentID + strings.Repeat("+", i), a, c, stages[subject{c.Plan, c.TaskID}]})
		}
	}
	return overview{o, agentRows, stages}
}

// planData is a plan with all that takes a pass over its tasks, which is made off the drawing goroutine.
type planData struct {
	report.PlanView
	critical map[string]bool
	titles   map[string]string
	// words has what the text filter searches in each task.
	words                            []string
	idWidth, titleWidth, holderWidth int
}

func indexPlan(view report.PlanView) planData {
	p := planData{PlanView: view, critical: map[string]bool{}, words: make([]string, len(view.Tasks))}
	for _, id := range view.CriticalPath {
		p.critical[id] = true
	}
	p.titles = make(map[string]string, len(view.Tasks))
	for i, t := range view.Tasks {
		p.titles[t.ID] = t.Title
		searched := []string{t.ID, t.Title, t.Holder, t.Reason, strings.Join(t.Labels, " ")}
		p.words[i] = strings.ToLower(strings.Join(searched, " "))
		p.idWidth = max(p.idWidth, term.Width(t.ID))
		p.titleWidth = max(p.titleWidth, term.Width(t.Title)+len(indent(t)))
		if t.Status == plan.Claimed {
			p.holderWidth = max(p.holderWidth, term.Width(t.Holder))
		}
	}
	return p
}

// planData returns the plan with this id, or nil until it has been read.
func (m *model) planData(id string) *planData {
	if id == "" || m.plan.has.plan != id {
		return nil
	}
	return &m.plan.value
}
