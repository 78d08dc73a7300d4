package reftable

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"

	"lodestar/gitstore/internal/odb"
)

// The kinds of block. A search for refs passes through the first two.
const (
	refBlock    = 'r'
	indexBlock  = 'i'
	objectBlock = 'o'
	logBlock    = 'g'
)

const (
	// blockHeadSize covers a block's kind and length.
	blockHeadSize = 4
	// footerTailSize is what a footer adds to its copy of the header: five positions and a checksum.
	footerTailSize = 5*8 + 4
)

// table is one file of a stack. It never changes once it has its name.
type table struct {
	file   io.ReaderAt
	format odb.Format
	// Blocks are padded to blockSize, unless that is zero. They stop at end, where the footer starts.
	headerSize, blockSize, end int64
	// index is where the top level of the index of refs starts. A small table has none.
	index int64
	// objects and logs are where those sections start. Zero stands for none, and for logs in a table without refs.
	objects, logs int64
}

func damaged(what string) error { return fmt.Errorf("%w: %s", odb.ErrCorrupt, what) }

// openTable reads the footer, which repeats the header.
func openTable(file io.ReaderAt, size int64, format odb.Format) (*table, error) {
	t := &table{file: file, format: format}
	var start [5]byte
	if size < int64(len(start)) {
		return nil, damaged("the table is cut short")
	}
	if _, err := file.ReadAt(start[:], 0); err != nil {
		return nil, err
	}
	switch string(start[:]) {
	case "REFT\x01":
		t.headerSize = 24
	case "REFT\x02":
		t.headerSize = 28 // it also names the hash function
	default:
		return nil, damaged("not a table of a known version")
	}
	footer := make([]byte, t.headerSize+footerTailSize)
	t.end = size - int64(len(footer))
	if t.end < t.headerSize {
		return nil, damaged("the table is cut short")
	}
	if _, err := file.ReadAt(footer, t.end); err != nil {
		return nil, err
	}
	summed, sum := footer[:len(footer)-4], footer[len(footer)-4:]
	if crc32.ChecksumIEEE(summed) != binary.BigEndian.Uint32(sum) {
		return nil, damaged("the footer has the wrong checksum")
	}
	if isSHA256 := string(footer[24:t.headerSize]) == "s256"; isSHA256 != (format == odb.SHA256) {
		return nil, damaged("the table is for another hash function")
	}
	t.blockSize = uint24(footer[5:])
	position := func(i int64) uint64 { return binary.BigEndian.Uint64(footer[t.headerSize+8*i:]) }
	t.index = int64(position(0))
	t.objects = int64(position(1) >> 5) // the rest is the length of an abbreviated id
	t.logs = int64(position(3))
	return t, nil
}

func uint24(b []byte) int64 { return int64(b[0])<<16 | int64(b[1])<<8 | int64(b[2]) }

// block is a run of records in order of name.
type block struct {
	// kind is zero beyond the refs and their index.
	kind    byte
	records []byte
	next    int64
}

func (t *table) block(at int64) (block, error) {
	if at < 0 || at > t.end {
		return block{}, damaged("a block lies outside the table")
	}
	// The first block counts the file's header as its own.
	start := max(at, t.headerSize)
	if start == t.end {
		return block{}, nil
	}
	var head [blockHeadSize + 1]byte
	if _, err := t.file.ReadAt(head[:], start); err != nil {
		return block{}, err
	}
	switch kind := head[0]; {
	case kind == refBlock, kind == indexBlock && t.index != 0 && at != 0:
	case kind == objectBlock && at == t.objects && at != 0:
		return block{}, nil
	case kind == logBlock && at == t.logs && head[blockHeadSize] != 0: // records start with a zero, and zlib does not
		return block{}, nil
	default:
		return block{}, damaged("a block is not of the kind that belongs there")
	}
	b := block{kind: head[0], next: at + uint24(head[1:])}
	size := b.next - start - blockHeadSize
	if size < 2 || b.next > t.end {
		return block{}, damaged("a block has the wrong length")
	}
	// One more byte shows whether padding follows.
	data := make([]byte, size+1)
	if _, err := t.file.ReadAt(data, start+blockHeadSize); err != nil {
		return block{}, err
	}
	if data[size] == 0 {
		b.next = max(b.next, at+t.blockSize)
	}
	// The block ends with the offsets of the records that spell out their whole name, and the number of those.
	restarts := int64(binary.BigEndian.Uint16(data[size-2:]))
	size -= 2 + 3*restarts
	// The first of them is the first record. Without this, a wrong length could hide records.
	if size <= 0 || restarts == 0 || at+uint24(data[size:]) != start+blockHeadSize {
		return block{}, damaged("a block has the wrong length")
	}
	b.records = data[:size]
	return b, nil
}

// seek returns the first block of refs that may hold from, or a later name. It is of another kind if none does.
func (t *table) seek(from string) (block, error) {
	at := t.index
	// Each level of the index lies before the one above it, so a position that does not go back is a cycle.
	for above := at; ; {
		b, err := t.block(at)
		if err != nil || b.kind != indexBlock {
			return b, err
		}
		child, found, err := b.child(from)
		switch {
		case err != nil:
			return block{}, err
		case !found:
			at = b.next
		case child >= above:
			return block{}, damaged("the index forms a cycle")
		default:
			at, above = child, child
		}
	}
}

// scan visits in order the records whose names are not less than from, until visit returns false.
func (t *table) scan(from string, visit func(record) bool) error {
	b, err := t.seek(from)
	for ; err == nil && b.kind == refBlock; b, err = t.block(b.next) {
		more, err := b.scan(t.format, from, visit)
		if err != nil || !more {
			return err
		}
	}
	return err
}
