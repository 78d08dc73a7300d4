package odb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sort"

	"lodestar/gitstore/internal/disk"
)

// index searches a pack's .idx file in place, so that its cost does not grow with the pack.
type index struct {
	file   io.ReaderAt
	idSize int64
	fanout [256]uint32
	// Entry i has its id at ids + i*idStep and its offset at offsets + i*offsetStep, in both versions of the file.
	ids, idStep, offsets, offsetStep int64
	// large is where the 64-bit offsets start; version 1 has none.
	large int64
}

// scanEntries is the length of a range that is cheaper to read whole than to halve again.
const scanEntries = 128

func readIndex(file io.ReaderAt, format Format) (*index, error) {
	var head [8 + 256*4]byte
	if _, err := file.ReadAt(head[:], 0); err != nil {
		return nil, damaged(err)
	}
	x := &index{file: file, idSize: int64(format)}
	table, versioned := head[:], string(head[:4]) == "\xfftOc"
	if versioned {
		if version := binary.BigEndian.Uint32(head[4:]); version != 2 {
			return nil, fmt.Errorf("%w: pack index has version %d", ErrCorrupt, version)
		}
		table = head[8:]
	}
	for i := range x.fanout {
		x.fanout[i] = binary.BigEndian.Uint32(table[4*i:])
		if i > 0 && x.fanout[i] < x.fanout[i-1] {
			return nil, fmt.Errorf("%w: pack index is out of order", ErrCorrupt)
		}
	}
	if versioned {
		x.ids, x.idStep = int64(len(head)), x.idSize
		x.offsets, x.offsetStep = x.ids+x.count()*(x.idSize+4), 4
		x.large = x.offsets + x.count()*4
	} else {
		x.offsets, x.offsetStep = 256*4, x.idSize+4
		x.ids, x.idStep = x.offsets+4, x.offsetStep
	}
	return x, nil
}

func (x *index) count() int64 { return int64(x.fanout[255]) }

// find returns the offset of an object in the pack, or ErrMissing.
func (x *index) find(id ID) (int64, error) {
	low, high := int64(0), int64(x.fanout[id[0]])
	if id[0] > 0 {
		low = int64(x.fanout[id[0]-1])
	}
	if low == high {
		return 0, ErrMissing
	}
	buf := make([]byte, min(high-low, scanEntries)*x.idStep)
	for high-low > scanEntries {
		middle := (low + high) / 2
		if _, err := x.file.ReadAt(buf[:x.idSize], x.ids+middle*x.idStep); err != nil {
			return 0, damaged(err)
		}
		if string(id) < string(buf[:x.idSize]) {
			high = middle
		} else {
			low = middle
		}
	}
	if _, err := x.file.ReadAt(buf[:(high-low)*x.idStep], x.ids+low*x.idStep); err != nil {
		return 0, damaged(err)
	}
	at := func(i int) []byte { return buf[int64(i)*x.idStep:][:x.idSize] }
	n := int(high - low)
	i := sort.Search(n, func(i int) bool { return string(at(i)) >= string(id) })
	if i == n || string(at(i)) != string(id) {
		return 0, ErrMissing
	}
	return x.offset(low + int64(i))
}

func (x *index) offset(entry int64) (int64, error) {
	const isLarge = 1 << 31
	var buf [8]byte
	if _, err := x.file.ReadAt(buf[:4], x.offsets+entry*x.offsetStep); err != nil {
		return 0, damaged(err)
	}
	small := binary.BigEndian.Uint32(buf[:])
	if small&isLarge == 0 || x.large == 0 {
		return int64(small), nil
	}
	if _, err := x.file.ReadAt(buf[:], x.large+8*int64(small&^isLarge)); err != nil {
		return 0, damaged(err)
	}
	return int64(binary.BigEndian.Uint64(buf[:])), nil
}

// Listing is the content of one pack, read from its .idx file.
type Listing struct {
	*index
	io.Closer
}

// OpenListing opens the .idx file at path.
func OpenListing(path string, format Format) (Listing, error) {
	file, err := disk.Open(path)
	if err != nil {
		return Listing{}, err
	}
	x, err := readIndex(file, format)
	if err != nil {
		return Listing{}, errors.Join(fmt.Errorf("read %s: %w", path, err), file.Close())
	}
	return Listing{x, file}, nil
}

// Len returns the number of objects.
func (l Listing) Len() int { return int(l.count()) }

// Has reports whether the pack is certain to hold an object.
func (l Listing) Has(id ID) bool {
	_, err := l.find(id)
	return err == nil
}

// IDs returns the ids of all objects.
func (l Listing) IDs() ([]ID, error) {
	table, err := io.ReadAll(io.NewSectionReader(l.file, l.ids, l.count()*l.idStep))
	if err != nil {
		return nil, err
	}
	if int64(len(table)) != l.count()*l.idStep {
		return nil, damaged(io.ErrUnexpectedEOF)
	}
	ids := make([]ID, l.count())
	for i := range ids {
		ids[i] = ID(table[int64(i)*l.idStep:][:l.idSize])
	}
	return ids, nil
}
