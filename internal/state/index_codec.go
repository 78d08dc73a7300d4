package state

import (
	"encoding/binary"
	"errors"
	"strings"
	"time"

	"lodestar/gitstore"
	"lodestar/plan"
)

// indexHeader starts with a zero byte, so that git takes the file for binary and leaves it out of diffs.
const indexHeader = "\x00\x02"

var errBadIndex = errors.New("not an index of this version")

// codec moves values to or from the index's bytes. One list of fields thus serves both directions.
type codec struct {
	reading bool
	in      string
	out     []byte
	bad     bool
}

func reader(data []byte) *codec {
	rest, ok := strings.CutPrefix(string(data), indexHeader)
	return &codec{reading: true, in: rest, bad: !ok}
}

// writer returns a codec with room for about size bytes.
func writer(size int) *codec { return &codec{out: append(make([]byte, 0, size), indexHeader...)} }

// makeTouched is make, with the memory written to. A codec looks at each field before it sets it, and a fresh page
// that is read and then written costs two faults.
func makeTouched[T any](n int) []T {
	s := make([]T, n)
	clear(s)
	return s
}

func (c *codec) readAll() bool { return !c.bad && c.in == "" }

func (c *codec) int64(v *int64) {
	if !c.reading {
		c.out = binary.AppendVarint(c.out, *v)
		return
	}
	value, n := binary.Varint([]byte(c.in[:min(len(c.in), binary.MaxVarintLen64)]))
	if n <= 0 || c.bad {
		c.bad = true
		return
	}
	*v, c.in = value, c.in[n:]
}

func (c *codec) ints(values ...*int) {
	for _, v := range values {
		wide := int64(*v)
		c.int64(&wide)
		*v = int(wide)
	}
}

// length moves the number of things that follow. Each takes a byte at least, which bounds what a reader allocates.
func (c *codec) length(n int) int {
	c.ints(&n)
	if c.reading && (c.bad || n < 0 || n > len(c.in)) {
		c.bad = true
		return 0
	}
	return n
}

func (c *codec) texts(values ...*string) {
	for _, v := range values {
		n := c.length(len(*v))
		if c.reading {
			*v, c.in = c.in[:n], c.in[n:]
		} else {
			c.out = append(c.out, *v...)
		}
	}
}

func (c *codec) lists(values ...*[]string) {
	for _, v := range values {
		n := c.length(len(*v))
		if c.reading && n > 0 {
			*v = make([]string, n)
		}
		for i := range *v {
			c.texts(&(*v)[i])
		}
	}
}

func (c *codec) flags(values ...*bool) {
	bits := 0
	for i, v := range values {
		if *v {
			bits |= 1 << i
		}
	}
	c.ints(&bits)
	for i, v := range values {
		*v = bits&(1<<i) != 0
	}
}

func (c *codec) status(v *plan.Status) {
	code := statusCode(*v)
	c.ints(&code)
	if code < 0 || code >= len(statusCodes) {
		c.bad = true
		return
	}
	*v = statusCodes[code]
}

func (c *codec) time(v *time.Time) {
	micro := v.UnixMicro()
	c.int64(&micro)
	if c.reading {
		*v = time.UnixMicro(micro).UTC()
	}
}

func (c *codec) node(n *plan.Node) {
	c.texts(&n.ID, &n.Title, &n.Parent)
	c.status(&n.Stored)
	c.status(&n.Closure)
	c.flags(&n.OwnWork, &n.Unlanded, &n.Gated, &n.Waits, &n.Broken)
	c.ints(&n.Priority, &n.Order, &n.Chain, &n.Span)
	c.lists(&n.DependsOn, &n.Labels, &n.Locks, &n.Children, &n.Dependents)
}

func (c *codec) summary(s *summary) {
	tasks := string(s.tasks)
	c.texts(&tasks)
	s.tasks = gitstore.Hash(tasks)
	c.flags(&s.unblockOnDone)
	for i := range s.stats {
		stats := &s.stats[i]
		used := *stats != shardStats{}
		c.flags(&used, &stats.free)
		if !used {
			continue
		}
		for code := 1; code < len(statusCodes); code++ {
			c.ints(&stats.byStatus[code])
		}
		c.ints(&stats.held, &stats.broken, &stats.lastOrder)
		c.ints(&stats.first.Priority, &stats.first.Chain, &stats.first.Order)
	}
	n := c.length(len(s.leases))
	if c.reading {
		s.leases = makeTouched[TaskLease](n + 1)[:n] // a claim adds one
	}
	for i := range s.leases {
		h := &s.leases[i]
		c.texts(&h.Task, &h.Title, &h.Branch, &h.Lease.ID, &h.Lease.Agent)
		c.status(&h.status)
		c.ints(&h.rank.Priority, &h.rank.Chain, &h.rank.Order)
		c.lists(&h.Locks)
		c.time(&h.Lease.Claimed)
		c.time(&h.Lease.Expires)
		c.int64((*int64)(&h.Lease.TTL))
	}
}

func (s *summary) encode() []byte {
	c := writer(24*shardCount + 128*len(s.leases))
	c.summary(s)
	return c.out
}

func (s *summary) decode(data []byte) bool {
	c := reader(data)
	clear(s.stats[:]) // as in makeTouched
	c.summary(s)
	return c.readAll()
}

func encodeShard(nodes []*plan.Node) []byte {
	c := writer(96 * len(nodes))
	c.length(len(nodes))
	for _, n := range nodes {
		c.node(n)
	}
	return c.out
}

func decodeShard(data []byte) ([]*plan.Node, error) {
	c := reader(data)
	slab := makeTouched[plan.Node](min(c.length(0), plan.MaxTasks))
	nodes := make([]*plan.Node, len(slab))
	for i := range slab {
		nodes[i] = &slab[i]
		c.node(nodes[i])
		if c.bad {
			break
		}
	}
	if !c.readAll() {
		return nil, errBadIndex
	}
	return nodes, nil
}
