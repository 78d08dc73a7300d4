package state

import (
	"iter"
	"slices"

	"lodestar/lease"
	"lodestar/plan"
)

// Counts says how many of a plan's tasks have each status.
type Counts struct {
	Total     int `json:"total"`
	Todo      int `json:"todo"`
	Ready     int `json:"ready"`
	Claimed   int `json:"claimed"`
	Blocked   int `json:"blocked"`
	Done      int `json:"done"`
	Verified  int `json:"verified"`
	Cancelled int `json:"cancelled"`
	// Held counts the blocked tasks that wait for a person, and Broken those with a bad link.
	Held   int `json:"held,omitempty"`
	Broken int `json:"broken,omitempty"`

	lastOrder int
}

// Unfinished counts the tasks that are neither verified nor cancelled.
func (c Counts) Unfinished() int { return c.Total - c.Verified - c.Cancelled }

// Of returns the counter of a status.
func (c *Counts) Of(s plan.Status) *int {
	switch s {
	case plan.Todo:
		return &c.Todo
	case plan.Ready:
		return &c.Ready
	case plan.Claimed:
		return &c.Claimed
	case plan.Done:
		return &c.Done
	case plan.Verified:
		return &c.Verified
	case plan.Cancelled:
		return &c.Cancelled
	}
	return &c.Blocked
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Total += other.Total
	c.Held += other.Held
	c.Broken += other.Broken
	for _, s := range plan.Statuses() {
		*c.Of(s) += *other.Of(s)
	}
}

// Counts counts the plan's tasks from the summary alone.
func (p *Plan) Counts() Counts {
	p.index.summarise()
	var c Counts
	var byStatus [len(statusCodes)]int
	for i := range p.index.stats {
		stats := &p.index.stats[i]
		for code, n := range stats.byStatus {
			byStatus[code] += n
		}
		c.Held += stats.held
		c.Broken += stats.broken
		c.lastOrder = max(c.lastOrder, stats.lastOrder)
	}
	for code, n := range byStatus {
		c.Total += n
		*c.Of(statusCodes[code]) += n
	}
	for i := range p.index.leases {
		if h := &p.index.leases[i]; p.live(&h.Lease) {
			c.Claimed++
			*c.Of(h.status)--
		}
	}
	return c
}

// Leases returns every lease in the plan, live or run out, by task id.
func (p *Plan) Leases() []TaskLease {
	p.index.summarise()
	return slices.Clone(p.index.leases)
}

// LiveLeases returns the leases that have not run out, by task id.
func (p *Plan) LiveLeases() []TaskLease {
	return slices.DeleteFunc(p.Leases(), func(h TaskLease) bool { return !p.live(&h.Lease) })
}

// LiveLease returns a task's live lease, or nil.
func (p *Plan) LiveLease(id string) *lease.Lease {
	if i, found := p.index.findLease(id); found && p.live(&p.index.leases[i].Lease) {
		return new(p.index.leases[i].Lease)
	}
	return nil
}

// Status returns the status to report for a task.
func (p *Plan) Status(n *plan.Node) plan.Status {
	if p.LiveLease(n.ID) != nil {
		return plan.Claimed
	}
	return n.Status()
}

// BlockedBy returns the tasks that n waits for. A plan that is only read remembers what ancestors pass down.
func (p *Plan) BlockedBy(n *plan.Node) []string {
	if p.tx != nil {
		return p.Graph.BlockedBy(n)
	}
	if p.blockers == nil {
		p.blockers = p.Graph.Blockers()
	}
	return p.blockers.Of(n)
}

// Queue yields the tasks that are ready and have no live lease, in the order of work. It loads a shard only when
// that holds the next task.
func (p *Plan) Queue() iter.Seq[*plan.Node] {
	return func(yield func(*plan.Node) bool) {
		x := p.index
		x.summarise()
		shards := p.shardsWithWork()
		var loaded []*plan.Node // the next task is last
		add := func(n *plan.Node) {
			at, _ := slices.BinarySearchFunc(loaded, n, func(a, b *plan.Node) int { return plan.WorkOrder(b, a) })
			loaded = slices.Insert(loaded, at, n)
		}
		mayBeNext := func(s queuedShard) bool {
			return len(loaded) == 0 || s.first.Compare(loaded[len(loaded)-1].Rank()) <= 0
		}
		for {
			for len(shards) > 0 && mayBeNext(shards[0]) {
				for _, n := range x.shard(shards[0].number).nodes {
					if n.Status() == plan.Ready && p.LiveLease(n.ID) == nil {
						add(n)
					}
				}
				shards = shards[1:]
			}
			if len(loaded) == 0 || !yield(loaded[len(loaded)-1]) {
				return
			}
			loaded = loaded[:len(loaded)-1]
		}
	}
}

// queuedShard is a shard with the rank of its first task in the queue.
type queuedShard struct {
	number int
	first  plan.Rank
}

// shardsWithWork returns the shards that have a task in the queue, the one with the first task first.
func (p *Plan) shardsWithWork() []queuedShard {
	x := p.index
	shards := make([]queuedShard, shardCount)
	for i := range x.stats {
		shards[i].number = -1
		if x.stats[i].free {
			shards[i] = queuedShard{i, x.stats[i].first}
		}
	}
	// The summary cannot know which leases have run out by now.
	for _, h := range x.leases {
		if h.status != plan.Ready || p.live(&h.Lease) {
			continue
		}
		if i := shardOf(h.Task); shards[i].number < 0 || h.rank.Compare(shards[i].first) < 0 {
			shards[i] = queuedShard{i, h.rank}
		}
	}
	shards = slices.DeleteFunc(shards, func(s queuedShard) bool { return s.number < 0 })
	slices.SortFunc(shards, func(a, b queuedShard) int { return a.first.Compare(b.first) })
	return shards
}

// Held returns up to limit of the tasks that wait for a person.
func (p *Plan) Held(limit int) []*plan.Node {
	count := func(s *shardStats) int { return s.held }
	match := func(n *plan.Node) bool { return n.Stored == plan.Blocked }
	return p.findNodes(limit, count, match)
}

// WithStatus returns up to limit of the tasks that have a status when leases are left aside.
func (p *Plan) WithStatus(status plan.Status, limit int) []*plan.Node {
	count := func(s *shardStats) int { return s.byStatus[statusCode(status)] }
	match := func(n *plan.Node) bool { return n.Status() == status }
	return p.findNodes(limit, count, match)
}

// findNodes returns matching nodes in file order, from no more shards than it takes to find limit of them.
func (p *Plan) findNodes(limit int, count func(*shardStats) int, match func(*plan.Node) bool) []*plan.Node {
	p.index.summarise()
	var nodes []*plan.Node
	for i := 0; i < shardCount && len(nodes) < limit; i++ {
		if count(&p.index.stats[i]) == 0 {
			continue
		}
		for _, n := range p.index.shard(i).nodes {
			if match(n) {
				nodes = append(nodes, n)
			}
		}
	}
	slices.SortFunc(nodes, plan.FileOrder)
	return nodes[:min(limit, len(nodes))]
}
