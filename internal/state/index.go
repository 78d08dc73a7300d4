package state

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/lease"
	"lodestar/plan"
)

const (
	summaryFile = "index"
	shardFile   = "/.index"
	shardCount  = 256
)

// index is a plan's nodes, loaded shard by shard, with the summary that tells which shards are worth loading.
type index struct {
	tree *tree
	summary
	shards [shardCount]*shard
	// stale is set when a node may have changed since the summary was last brought up to date.
	stale bool
	// err is the first failure to load a shard.
	err error
}

type summary struct {
	// tasks is the id of the tree that the summary describes.
	tasks         gitstore.Hash
	unblockOnDone bool
	stats         [shardCount]shardStats
	// leases is sorted by task id.
	leases []TaskLease
}

type shardStats struct {
	// byStatus counts the tasks by plan.Node.Status, in the order of statusCodes.
	byStatus                [len(statusCodes)]int
	held, broken, lastOrder int
	// first is the rank of the first task that is ready and has no lease, if free is set.
	free  bool
	first plan.Rank
}

// statusCodes gives each status its number in the index.
var statusCodes = [...]plan.Status{"", plan.Todo, plan.Ready, plan.Blocked, plan.Done, plan.Verified, plan.Cancelled}

func statusCode(s plan.Status) int { return slices.Index(statusCodes[:], s) }

// TaskLease is a task's lease, live or run out, with what scheduling needs to know of the task.
type TaskLease struct {
	Task, Title string
	Lease       lease.Lease
	// Branch is the branch that the holder works on, if any.
	Branch string
	Locks  []string

	status plan.Status
	rank   plan.Rank
}

type shard struct {
	// nodes is sorted by id.
	nodes  []*plan.Node
	stored []byte
}

func (s *shard) find(id string) (int, bool) {
	return slices.BinarySearchFunc(s.nodes, id, func(n *plan.Node, id string) int { return cmp.Compare(n.ID, id) })
}

// openIndex reads the summary, and rebuilds the index in memory if it does not describe the tasks.
func (p *Plan) openIndex(unblockOnDone bool) error {
	x := &index{tree: p.tree}
	p.index = x
	p.Graph = &plan.Graph{Nodes: x, UnblockOnDone: unblockOnDone}
	tasks, err := p.Hash(tasksDir)
	if err != nil {
		return p.damaged(tasksDir, err)
	}
	data, err := p.Read(summaryFile)
	if err != nil && !errors.Is(err, gitstore.ErrNotFound) && !errors.Is(err, gitstore.ErrCorrupt) {
		return err
	}
	if !x.decode(data) || x.tasks != tasks {
		x.unblockOnDone = unblockOnDone
		return p.reindex()
	}
	if x.unblockOnDone != unblockOnDone {
		x.unblockOnDone = unblockOnDone
		x.stale = true
		p.Graph.Rebuild()
	}
	return nil
}

// reindex rebuilds the index from the task records.
func (p *Plan) reindex() error {
	x := p.index
	x.summary = summary{unblockOnDone: x.unblockOnDone}
	x.err = nil
	x.stale = true
	x.shards = [shardCount]*shard{}
	dirs, err := p.List(tasksDir)
	if err != nil {
		return p.damaged(tasksDir, err)
	}
	for _, dir := range dirs {
		if !dir.Dir {
			continue
		}
		if err := p.reindexDir(tasksDir + "/" + dir.Name); err != nil {
			return err
		}
	}
	p.Graph.Rebuild()
	return nil
}

func (p *Plan) reindexDir(dir string) error {
	entries, err := p.List(dir)
	if err != nil {
		return p.damaged(dir, err)
	}
	if p.tx != nil {
		p.tx.Delete(dir + shardFile)
	}
	for _, entry := range entries {
		id, isTask := strings.CutSuffix(entry.Name, ".yaml")
		if !isTask {
			continue
		}
		if path := dir + "/" + entry.Name; path != taskPath(id) {
			return p.damaged(path, errors.New("it belongs at "+taskPath(id)))
		}
		t, err := p.readTask(id)
		if err != nil {
			return err
		}
		p.index.Set(t.Node())
		p.index.setLease(t)
	}
	return nil
}

// shard returns a shard, loading it on first use. One that fails to load is empty, and the failure is kept in err.
func (x *index) shard(i int) *shard {
	if x.tree.tx != nil {
		x.stale = true // a writer may change the nodes that it is given
	}
	if x.shards[i] != nil {
		return x.shards[i]
	}
	s := &shard{}
	x.shards[i] = s
	if x.stats[i].byStatus == [len(statusCodes)]int{} {
		return s
	}
	err := s.load(x.tree, shardDir(tasksDir, i)+shardFile)
	if x.err == nil {
		x.err = err
	}
	return s
}

func (s *shard) load(t *tree, path string) error {
	var err error
	s.stored, err = t.read(path)
	if err != nil {
		return err
	}
	s.nodes, err = decodeShard(s.stored)
	if err != nil {
		return t.damaged(path, err)
	}
	return nil
}

// Get implements plan.Nodes.
func (x *index) Get(id string) *plan.Node {
	s := x.shard(shardOf(id))
	if i, found := s.find(id); found {
		return s.nodes[i]
	}
	return nil
}

// All implements plan.Nodes.
func (x *index) All() []*plan.Node {
	var nodes []*plan.Node
	for i := range x.shards {
		nodes = append(nodes, x.shard(i).nodes...)
	}
	return nodes
}

// Set implements plan.Nodes.
func (x *index) Set(n *plan.Node) {
	s := x.shard(shardOf(n.ID))
	if i, found := s.find(n.ID); found {
		s.nodes[i] = n
	} else {
		s.nodes = slices.Insert(s.nodes, i, n)
	}
}

func (x *index) remove(id string) {
	s := x.shard(shardOf(id))
	if i, found := s.find(id); found {
		s.nodes = slices.Delete(s.nodes, i, i+1)
	}
	x.setLease(&plan.Task{ID: id})
}

// folded returns the node whose id equals this one in any letter case, or nil.
func (x *index) folded(id string) *plan.Node {
	for _, n := range x.shard(shardOf(id)).nodes {
		if len(n.ID) == len(id) && strings.EqualFold(n.ID, id) {
			return n
		}
	}
	return nil
}

func (x *index) findLease(id string) (int, bool) {
	return slices.BinarySearchFunc(x.leases, id, func(h TaskLease, id string) int { return cmp.Compare(h.Task, id) })
}

func (x *index) setLease(t *plan.Task) {
	x.stale = true
	i, found := x.findLease(t.ID)
	if found {
		x.leases = slices.Delete(x.leases, i, i+1)
	}
	if t.Progress.Lease != nil {
		entry := TaskLease{Task: t.ID, Lease: *t.Progress.Lease}
		if start := t.Progress.Start; start != nil {
			entry.Branch = start.Branch
		}
		x.leases = slices.Insert(x.leases, i, entry)
	}
}

// summarise brings the summary up to date with the shards in memory.
func (x *index) summarise() {
	if !x.stale {
		return
	}
	x.stale = false
	for i, s := range x.shards {
		if s == nil {
			continue
		}
		var stats shardStats
		for _, n := range s.nodes {
			status := n.Status()
			stats.byStatus[statusCode(status)]++
			stats.lastOrder = max(stats.lastOrder, n.Order)
			if n.Stored == plan.Blocked {
				stats.held++
			}
			if n.Broken {
				stats.broken++
			}
			if at, leased := x.findLease(n.ID); leased {
				entry := &x.leases[at]
				entry.Title = n.Title
				entry.Locks = n.Locks
				entry.status = status
				entry.rank = n.Rank()
			} else if status == plan.Ready && (!stats.free || n.Rank().Compare(stats.first) < 0) {
				stats.free = true
				stats.first = n.Rank()
			}
		}
		x.stats[i] = stats
	}
}

// write puts the shards that changed, and the summary.
func (x *index) write() error {
	x.summarise()
	for i, s := range x.shards {
		if s == nil || s.stored == nil && len(s.nodes) == 0 {
			continue
		}
		path := shardDir(tasksDir, i) + shardFile
		if len(s.nodes) == 0 {
			x.tree.tx.Delete(path)
			continue
		}
		if data := encodeShard(s.nodes); !bytes.Equal(data, s.stored) {
			x.tree.tx.Put(path, data)
		}
	}
	tasks, err := x.tree.Hash(tasksDir)
	if err != nil {
		return err
	}
	x.tasks = tasks
	x.tree.tx.Put(summaryFile, x.encode())
	return nil
}
