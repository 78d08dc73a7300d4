package odb

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/go-git/go-git/v5/plumbing"

	"lodestar/gitstore/internal/disk"
)

// LoosePath returns where the object directory dir keeps an object that is not packed.
func LoosePath(dir string, id ID) string {
	name := id.String()
	return filepath.Join(dir, name[:2], name[2:])
}

// Loose lists the loose objects in dir.
func Loose(dir string, format Format) ([]ID, error) {
	var ids []ID
	for first := range 256 {
		fan := fmt.Sprintf("%02x", first)
		names, err := disk.Names(filepath.Join(dir, fan))
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if id, ok := format.Parse(fan + name); ok {
				ids = append(ids, id)
			}
		}
	}
	return ids, nil
}

// encodeLoose compresses only large objects. The others take few disk blocks either way, and are compressed when
// they are packed.
func encodeLoose(o Object, d *deflater) []byte {
	header := o.header()
	size := len(header) + len(o.Data)
	if size > maxStored {
		return d.append(nil, append(header, o.Data...))
	}
	return appendStored(make([]byte, 0, size+16), header, o.Data)
}

func (db *DB) readLoose(dir string, id ID) (Object, error) {
	file, err := disk.ReadFile(LoosePath(dir, id))
	if disk.Absent(err) {
		return Object{}, ErrMissing
	}
	if err != nil {
		return Object{}, err
	}
	return db.decodeLoose(file)
}

func (db *DB) decodeLoose(file []byte) (Object, error) {
	raw, ok := cutStored(file)
	if !ok {
		f := db.inflaters.Get().(*inflater)
		defer db.inflaters.Put(f)
		f.in.Reset(bytes.NewReader(file))
		var err error
		raw, err = f.inflate(2 * int64(len(file)))
		if err != nil {
			return Object{}, err
		}
	}
	header, data, ended := bytes.Cut(raw, []byte{0})
	name, size, _ := bytes.Cut(header, []byte{' '})
	kind, err := plumbing.ParseObjectType(string(name))
	if !ended || err != nil || kind.IsDelta() || string(size) != strconv.Itoa(len(data)) {
		return Object{}, fmt.Errorf("%w: bad object header", ErrCorrupt)
	}
	return Object{Type: kind, Data: data}, nil
}

// CheckLoose returns the error that reading the loose copy of an object in dir meets.
func CheckLoose(dir string, id ID) error {
	_, err := Open(dir, Format(len(id))).readLoose(dir, id)
	return err
}
