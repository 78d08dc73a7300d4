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

// wire moves values to or from the index's bytes. One list of fields thus serves both directions.
type wire struct {
	reading bool
	in      string
	out     []byte
	bad     bool
}

func reader(data []byte) *wire {
	rest, ok := strings.CutPrefix(string(data), indexHeader)
	return &wire{reading: true, in: rest, bad: !ok}
}

// writer returns a wire with room for about size bytes.
func writer(size int) *wire { return &wire{out: append(make([]byte, 0, size), indexHeader...)} }

// blank is make, with the memory written to. A wire looks at each field before it sets it, and a fresh page that is
// read and then written costs two faults.
func blank[T any](n int) []T {
	s := make([]T, n)
	clear(s)
	return s
}

func (w *wire) whole() bool { return !w.bad && w.in == "" }

func (w *wire) int64(v *int64) {
	if !w.reading {
		w.out = binary.AppendVarint(w.out, *v)
		return
	}
	value, n := binary.Varint([]byte(w.in[:min(len(w.in), binary.MaxVarintLen64)]))
	if n <= 0 || w.bad {
		w.bad = true
		return
	}
	*v, w.in = value, w.in[n:]
}

func (w *wire) ints(values ...*int) {
	for _, v := range values {
		wide := int64(*v)
		w.int64(&wide)
		*v = int(wide)
	}
}

// length moves the number of things that follow. Each takes a byte at least, which bounds what a reader allocates.
func (w *wire) length(n int) int {
	w.ints(&n)
	if w.reading && (w.bad || n < 0 || n > len(w.in)) {
		w.bad = true
		return 0
	}
	return n
}

func (w *wire) texts(values ...*string) {
	for _, v := range values {
		if n := w.length(len(*v)); w.reading {
			*v, w.in = w.in[:n], w.in[n:]
		} else {
			w.out = append(w.out, *v...)
		}
	}
}

func (w *wire) lists(values ...*[]string) {
	for _, v := range values {
		if n := w.length(len(*v)); w.reading && n > 0 {
			*v = make([]string, n)
		}
		for i := range *v {
			w.texts(&(*v)[i])
		}
	}
}

func (w *wire) flags(values ...*bool) {
	bits := 0
	for i, v := range values {
		if *v {
			bits |= 1 << i
		}
	}
	w.ints(&bits)
	for i, v := range values {
		*v = bits&(1<<i) != 0
	}
}

func (w *wire) status(v *plan.Status) {
	code := statusCode(*v)
	w.ints(&code)
	if code < 0 || code >= len(statusCodes) {
		w.bad = true
		return
	}
	*v = statusCodes[code]
}

func (w *wire) time(v *time.Time) {
	micro := v.UnixMicro()
	w.int64(&micro)
	if w.reading {
		*v = time.UnixMicro(micro).UTC()
	}
}

func (w *wire) node(n *plan.Node) {
	w.texts(&n.ID, &n.Title, &n.Parent)
	w.status(&n.Stored)
	w.status(&n.Closure)
	w.flags(&n.OwnWork, &n.Unlanded, &n.Gated, &n.Waits, &n.Broken)
	w.ints(&n.Priority, &n.Order, &n.Chain, &n.Span)
	w.lists(&n.DependsOn, &n.Labels, &n.Locks, &n.Children, &n.Dependents)
}

func (w *wire) summary(s *summary) {
	tasks := string(s.tasks)
	w.texts(&tasks)
	s.tasks = gitstore.Hash(tasks)
	w.flags(&s.unblockOnDone)
	for i := range s.stats {
		stats := &s.stats[i]
		used := *stats != shardStats{}
		w.flags(&used, &stats.free)
		if !used {
			continue
		}
		for code := 1; code < len(statusCodes); code++ {
			w.ints(&stats.byStatus[code])
		}
		w.ints(&stats.held, &stats.broken, &stats.lastOrder, &stats.first.Priority, &stats.first.Chain, &stats.first.Order)
	}
	if n := w.length(len(s.holds)); w.reading {
		s.holds = blank[Hold](n + 1)[:n] // a claim adds one
	}
	for i := range s.holds {
		h := &s.holds[i]
		w.texts(&h.Task, &h.Title, &h.Branch, &h.Lease.ID, &h.Lease.Agent)
		w.status(&h.status)
		w.ints(&h.rank.Priority, &h.rank.Chain, &h.rank.Order)
		w.lists(&h.Locks)
		w.time(&h.Lease.Claimed)
		w.time(&h.Lease.Expires)
		w.int64((*int64)(&h.Lease.TTL))
	}
}

func (s *summary) encode() []byte {
	w := writer(24*shardCount + 128*len(s.holds))
	w.summary(s)
	return w.out
}

func (s *summary) decode(data []byte) bool {
	w := reader(data)
	clear(s.stats[:]) // as in blank
	w.summary(s)
	return w.whole()
}

func encodeShard(nodes []*plan.Node) []byte {
	w := writer(96 * len(nodes))
	w.length(len(nodes))
	for _, n := range nodes {
		w.node(n)
	}
	return w.out
}

func decodeShard(data []byte) ([]*plan.Node, error) {
	w := reader(data)
	slab := blank[plan.Node](min(w.length(0), plan.MaxTasks))
	nodes := make([]*plan.Node, len(slab))
	for i := range slab {
		nodes[i] = &slab[i]
		w.node(nodes[i])
		if w.bad {
			break
		}
	}
	if !w.whole() {
		return nil, errBadIndex
	}
	return nodes, nil
}
