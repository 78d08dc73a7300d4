package reftable

import "lodestar/gitstore/internal/odb"

// The kinds of value that the record of a ref has.
const (
	deleted = iota
	direct
	peeled
	symbolic
)

// record is what one table says of a ref. With neither an id nor a target, it says that the ref was deleted.
type record struct {
	name, target string
	id           odb.ID
}

// cursor walks the records of a block. What it returns means nothing once err is set.
type cursor struct {
	rest []byte
	// name is that of the present record. The next one borrows its start.
	name []byte
	err  error
}

func (c *cursor) more() bool { return c.err == nil && len(c.rest) > 0 }

func (c *cursor) fail() { c.err = damaged("a record cannot be read") }

// number reads seven bits from each byte, the highest first. Unlike in a usual varint, each further byte also adds one.
func (c *cursor) number() int64 {
	const longest = 8
	var n int64
	for i, b := range c.rest[:min(len(c.rest), longest)] {
		n = n<<7 | int64(b&0x7f)
		if b < 0x80 {
			c.rest = c.rest[i+1:]
			return n
		}
		n++
	}
	c.fail()
	return 0
}

func (c *cursor) take(n int64) []byte {
	if n > int64(len(c.rest)) {
		c.fail()
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

// key reads the next record's name, and returns the kind of its value.
func (c *cursor) key() int64 {
	shared := c.number()
	lengthAndKind := c.number()
	if shared > int64(len(c.name)) {
		c.fail()
		return 0
	}
	suffix := c.take(lengthAndKind >> 3)
	if string(suffix) <= string(c.name[shared:]) { // names only rise
		c.fail()
		return 0
	}
	c.name = append(c.name[:shared], suffix...)
	return lengthAndKind & 7
}

// child returns the position of the first block that this block of the index lists as ending at or after from.
func (b block) child(from string) (at int64, found bool, _ error) {
	c := cursor{rest: b.records}
	for c.more() {
		c.key()
		at = c.number()
		if string(c.name) >= from {
			return at, true, c.err
		}
	}
	return 0, false, c.err
}

// scan is table.scan for one block of refs. It reports whether visit wants more. A block has no checksum, so it is read
// to its end in any case: damage mostly shows in the records that follow it.
func (b block) scan(format odb.Format, from string, visit func(record) bool) (bool, error) {
	c := cursor{rest: b.records}
	wantsMore := true
	for c.more() {
		kind := c.key()
		c.number() // the update that wrote the record, which the order of the tables already tells
		var id, target []byte
		switch kind {
		case deleted:
		case direct:
			id = c.take(int64(format))
		case peeled:
			id = c.take(int64(format))
			c.take(int64(format))
		case symbolic:
			target = c.take(c.number())
		default:
			c.fail()
		}
		if c.err == nil && wantsMore && string(c.name) >= from {
			wantsMore = visit(record{name: string(c.name), target: string(target), id: odb.ID(id)})
		}
	}
	return wantsMore, c.err
}
