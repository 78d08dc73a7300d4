package odb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"

	"lodestar/gitstore/internal/disk"
)

// pack is a pack file and its index, each opened on first use.
type pack struct {
	// path has no extension.
	path   string
	format Format
	// paged is set if both files are read through a pagedFile.
	paged bool

	mu      sync.Mutex
	listing Listing
	file    *os.File
	// data reads file.
	data io.ReaderAt
}

// location is where an entry starts.
type location struct {
	pack   *pack
	offset int64
}

// maxDeltaDepth is well above git's own limit of 4,095, and ends a cycle of deltas.
const maxDeltaDepth = 10000

// find returns ErrMissing also for a pack that a repack has removed since it was listed.
func (p *pack) find(id ID) (location, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var offset int64
	var err error
	if p.listing.index == nil {
		err = p.openIndex()
	}
	if err == nil {
		offset, err = p.listing.find(id)
	}
	if err == nil && p.data == nil {
		err = p.openData()
	}
	if err != nil && (errors.Is(err, ErrMissing) || disk.Absent(err)) {
		err = ErrMissing
	}
	return location{p, offset}, err
}

func (p *pack) openIndex() (err error) {
	p.listing, err = OpenListing(p.path+".idx", p.format)
	if err == nil && p.paged {
		p.listing.file = &pagedFile{file: p.listing.file}
	}
	return err
}

func (p *pack) openData() (err error) {
	p.file, err = disk.Open(p.path + ".pack")
	if err != nil {
		return err
	}
	p.data = p.file
	if p.paged {
		p.data = &pagedFile{file: p.file}
	}
	return nil
}

func (p *pack) close() (err error) {
	if p.listing.index != nil {
		err = p.listing.Close()
	}
	if p.data != nil {
		err = errors.Join(err, p.file.Close())
	}
	return err
}

// entry is an object as a pack stores it: whole, or as a delta on the entry at baseOffset or on the object baseID.
type entry struct {
	kind       plumbing.ObjectType
	data       []byte
	baseOffset int64
	baseID     ID
}

func (f *inflater) readEntry(file io.ReaderAt, offset int64, format Format) (entry, error) {
	if offset <= 0 {
		return entry{}, fmt.Errorf("%w: offset outside the pack", ErrCorrupt)
	}
	f.in.Reset(io.NewSectionReader(file, offset, math.MaxInt64-offset))
	// The header is a varint with the type wedged between the size's low four bits and the rest.
	header, err := binary.ReadUvarint(f.in)
	if err != nil {
		return entry{}, damaged(err)
	}
	e, size := entry{kind: plumbing.ObjectType(header >> 4 & 7)}, int64(header>>7<<4|header&15)
	switch e.kind {
	case plumbing.OFSDeltaObject:
		var back int64
		back, err = gitbinary.ReadVariableWidthInt(f.in)
		e.baseOffset = offset - back
	case plumbing.REFDeltaObject:
		id := make([]byte, format)
		_, err = io.ReadFull(f.in, id)
		e.baseID = ID(id)
	case plumbing.CommitObject, plumbing.TreeObject, plumbing.BlobObject, plumbing.TagObject:
	default:
		err = errors.New("unknown type of pack entry")
	}
	if err != nil {
		return entry{}, damaged(err)
	}
	e.data, err = f.inflate(size)
	if err == nil && int64(len(e.data)) != size {
		err = fmt.Errorf("%w: pack entry has the wrong size", ErrCorrupt)
	}
	return e, err
}

// readPacked follows a chain of deltas down to a whole or cached object, and applies them on the way back.
func (db *DB) readPacked(at location) (Object, error) {
	type delta struct {
		at   location
		data []byte
	}
	f := db.inflaters.Get().(*inflater)
	defer db.inflaters.Put(f)
	var chain []delta
	o, found := db.bases.Get(at)
	for !found {
		e, err := f.readEntry(at.pack.data, at.offset, db.format)
		if err != nil {
			return Object{}, err
		}
		if !e.kind.IsDelta() {
			o = Object{Type: e.kind, Data: e.data}
			break
		}
		chain = append(chain, delta{at, e.data})
		if len(chain) > maxDeltaDepth {
			return Object{}, fmt.Errorf("%w: deltas form a cycle", ErrCorrupt)
		}
		at.offset = e.baseOffset
		if e.baseID != "" { // a pack on disk holds the bases of all its deltas
			at, err = at.pack.find(e.baseID)
			if err != nil {
				//nolint:errorlint // the result must not match ErrMissing
				return Object{}, fmt.Errorf("%w: base %s of a delta: %v", ErrCorrupt, e.baseID, err)
			}
		}
		o, found = db.bases.Get(at)
	}
	for _, d := range slices.Backward(chain) {
		if !found {
			db.bases.Put(at, o, len(o.Data))
		}
		data, err := packfile.PatchDelta(o.Data, d.data)
		if err != nil {
			return Object{}, damaged(err)
		}
		o.Data = data
		at = d.at
		found = false
	}
	return o, nil
}
