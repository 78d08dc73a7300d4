package watch

import (
	"fmt"

	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
)

// The panes of the first screen, from the top.
const (
	plansPane = iota
	agentsPane
	needsPane
	panes
)

// home is the first screen.
type home struct {
	focus   int
	cursors [panes]cursor
}

func (o *overview) length(pane int) int {
	return [panes]int{len(o.Plans), len(o.agentRows), len(o.Needs)}[pane]
}

func (o *overview) keys(pane int) func(int) string {
	return func(i int) string {
		switch pane {
		case plansPane:
			return o.Plans[i].ID
		case agentsPane:
			return o.agentRows[i].key
		}
		return o.Needs[i].Key
	}
}

func (h *home) follow(o *overview) {
	for pane := range panes {
		h.cursors[pane].follow(o.length(pane), o.keys(pane))
	}
}

// move moves the selection. A single step off the end of a pane goes on in the next one that has entries.
func (h *home) move(o *overview, by int) {
	c := &h.cursors[h.focus]
	if to := c.at + by; (by == 1 || by == -1) && (to < 0 || to >= c.length) {
		for pane := h.focus + by; 0 <= pane && pane < panes; pane += by {
			if length := o.length(pane); length > 0 {
				h.focus = pane
				c = &h.cursors[pane]
				by = -by * length // to its nearer end
				break
			}
		}
	}
	c.move(by, o.keys(h.focus))
}

func (h *home) selected(o *overview) subject {
	switch at := h.cursors[h.focus].at; {
	case at >= o.length(h.focus):
		return subject{}
	case h.focus == plansPane:
		return subject{plan: o.Plans[at].ID}
	case h.focus == agentsPane:
		return subject{o.agentRows[at].claim.Plan, o.agentRows[at].claim.TaskID}
	default:
		return subject{o.Needs[at].Plan, o.Needs[at].TaskID}
	}
}

func (h *home) draw(o *overview, width, height int) (rows []line) {
	// Plans and agents get a second row each where everything still fits.
	each, room := [panes]int{1, 1, 2}, height-panes*frameHeight
	wants := func(pane int) int { return max(1, o.length(pane)*each[pane]) }
	spare := func() int { return room - wants(plansPane) - wants(agentsPane) - wants(needsPane) }
	for _, pane := range []int{agentsPane, plansPane} {
		if spare() >= o.length(pane) {
			each[pane] = 2
		}
	}
	if room < 2*panes {
		return h.pane(o, h.focus, width-frameWidth, height-frameHeight, each[h.focus]).draw(width, height)
	}
	heights := share(room, wants(plansPane), wants(agentsPane), wants(needsPane))
	if odd := heights[needsPane] % 2; len(o.Needs) > 0 {
		heights[needsPane], heights[agentsPane] = heights[needsPane]-odd, heights[agentsPane]+odd
	}
	for pane, extra := range share(spare(), room, room, room) {
		inner := heights[pane] + extra
		rows = append(rows, h.pane(o, pane, width-frameWidth, inner, each[pane]).draw(width, inner+frameHeight)...)
	}
	return rows
}

func (h *home) pane(o *overview, which, width, height, each int) pane {
	p, heading := pane{focused: h.focus == which}, strong
	if p.focused {
		heading = accent
	}
	var entry func(int) []line
	var empty string
	switch inner := width - markWidth; which {
	case plansPane:
		p.title = heading.of("Plans")
		entry = planEntries(o, inner, each)
		empty = "No plan yet. Add one with: lodestar plan add FILE"
	case agentsPane:
		p.title = heading.of("Agents")
		entry = agentEntries(o.agentRows, inner, each)
		empty = "No agent has joined."
	default:
		p.title = heading.of("Needs you")
		entry = needEntries(o.Needs, inner)
		empty = "Nothing is waiting."
	}
	p.rows, p.corner = h.cursors[which].list(width, height, each, p.focused, entry)
	if p.rows == nil {
		p.rows = []line{join(gap(markWidth), faint.of(empty))}
	}
	return p
}

// widest returns the width of a column.
func widest[Entry any](entries []Entry, cell func(Entry) line) (width int) {
	for _, e := range entries {
		width = max(width, cell(e).width())
	}
	return width
}

func planEntries(o *overview, width, each int) func(int) []line {
	plans := o.Plans
	id := func(p report.PlanRevision) line { return strong.of(p.ID) }
	state := func(p report.PlanRevision) line { return stateLabel(p.State) }
	count := func(p report.PlanRevision) line { return fraction(closed(p.Counts), p.Counts.Total) }
	idWidth := min(widest(plans, id), width*2/5)
	stateWidth := widest(plans, state)
	countWidth := widest(plans, count)
	barWidth := min(24, width/7)
	if each == 2 {
		idWidth, barWidth = max(idWidth, stateWidth), min(24, width/5)
	}
	return func(i int) []line {
		p := plans[i]
		progress := join(bar(barWidth, closed(p.Counts), p.Counts.Total), gap(1), count(p).right(countWidth))
		title := spaced(gap(1), stageLabel(o.stages[subject{plan: p.ID}]), plain.of(p.Title))
		if each == 1 {
			return []line{columns(id(p).fit(idWidth), state(p).fit(stateWidth), progress, title)}
		}
		return []line{
			spread(width, columns(id(p).fit(idWidth), title), progress),
			columns(state(p).fit(idWidth), dotted(statusCounts(p.Counts), faint.of(cost(p.Usage)))),
		}
	}
}

func agentEntries(agentRows []agentRow, width, each int) func(int) []line {
	who := func(s agentRow) line { return cyan.of(s.agent.Name) }
	task := func(s agentRow, width int) line {
		if s.claim.TaskID == "" {
			return faint.of("no task")
		}
		return name(subject{s.claim.Plan, s.claim.TaskID}, width)
	}
	role := func(s agentRow) line { return faint.of(s.agent.Role) }
	whose := func(s agentRow) line { return faint.of(s.agent.Whose()).cut(width / 4) }
	whoWidth := min(max(widest(agentRows, who), (each-1)*widest(agentRows, role)), width/5)
	taskWidth := min(widest(agentRows, func(s agentRow) line { return task(s, width) }), width*(each+1)/7)
	leftWidth := widest(agentRows, func(s agentRow) line { return timeLeft(s.claim.ExpiresAt) })
	return func(i int) []line {
		s := agentRows[i]
		head := columns(who(s).fit(whoWidth), task(s, taskWidth).fit(taskWidth))
		left := timeLeft(s.claim.ExpiresAt).right(leftWidth)
		doing := spaced(gap(1), stageLabel(s.stage), plain.of(s.agent.Doing))
		if each == 1 {
			if s.agent.Doing == "" {
				doing = spaced(gap(1), doing, faint.of(s.claim.Title))
			}
			return []line{spread(width, columns(head, doing), columns(whose(s), left))}
		}
		if doing != nil {
			doing = join(faint.of("↳ "), doing)
		}
		return []line{
			spread(width, columns(head, strong.of(s.claim.Title)), left),
			spread(width, columns(role(s).fit(whoWidth), doing), dotted(whose(s), ago(s.agent.SeenAt))),
		}
	}
}

func needEntries(needs []ops.Need, width int) func(int) []line {
	kindWidth := widest(needs, func(n ops.Need) line { return plain.of(string(n.Kind)) })
	about := func(n ops.Need) line { return name(subject{n.Plan, n.TaskID}, width*2/5) }
	aboutWidth := widest(needs, about)
	return func(i int) []line {
		n := needs[i]
		command := join(faint.of("$ "), blue.of(n.Cmd))
		return []line{
			columns(yellow.of(string(n.Kind)).fit(kindWidth), about(n).fit(aboutWidth), plain.of(n.Reason)),
			join(gap(min(kindWidth+2, width-command.width())), command),
		}
	}
}

// headerCounts sums up the repository for the top row, which every screen has.
func (o *overview) headerCounts() line {
	var working, waiting line
	if len(o.Claims) > 0 {
		working = cyan.of(fmt.Sprintf("● %d claimed", len(o.Claims)))
	}
	if len(o.Needs) > 0 {
		waiting = yellow.of(fmt.Sprintf("! %d for you", len(o.Needs)))
	}
	return columns(working, waiting)
}
