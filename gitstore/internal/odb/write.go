package odb

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"lodestar/gitstore/internal/disk"
	"lodestar/internal/failpoint"
)

// MaxLoose is the most objects that one write leaves loose. It is git's own transfer.unpackLimit.
const MaxLoose = 100

// file is content on its way to a path.
type file struct {
	path string
	data []byte
}

// WriteLoose stores objects durably, one file each, and flushes with them what b already holds.
//
// An object that exists is written again. That renews its time, without which a concurrent gc might prune it, makes it
// durable whoever wrote it first, and spares a search of every pack.
func (db *DB) WriteLoose(b *disk.Batch, objects []Object) error {
	var d deflater
	files := make([]file, len(objects))
	for i, o := range objects {
		files[i] = file{LoosePath(db.dir, o.ID), encodeLoose(o, &d)}
	}
	return db.install(b, files)
}

// WritePack stores distinct objects durably as one pack, and flushes with them what b already holds. It returns the
// pack's name, without directory or extension.
func (db *DB) WritePack(b *disk.Batch, objects []Object) (string, error) {
	data, offsets := EncodePack(db.format, objects)
	name := "pack-" + ID(data[len(data)-int(db.format):]).String()
	index := encodePackIndex(db.format, objects, data, offsets)
	path := filepath.Join(db.dir, "pack", name)
	// The index goes last, because it is what makes git look at the pack.
	return name, db.install(b, []file{{path + ".pack", data}, {path + ".idx", index}})
}

// EncodePack returns a pack of objects without deltas, and where each entry starts and the last one ends.
func EncodePack(format Format, objects []Object) (data []byte, offsets []int) {
	// Neither short text nor the ids that fill a tree repay the building of Huffman tables.
	const worthCompressing = 256
	var d deflater
	data = binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(objects)))
	for _, o := range objects {
		offsets = append(offsets, len(data))
		size := uint64(len(o.Data))
		data = binary.AppendUvarint(data, size>>4<<7|uint64(o.Type)<<4|size&15)
		if size < worthCompressing || o.Type == plumbing.TreeObject && size <= maxStored {
			data = appendStored(data, o.Data)
		} else {
			data = d.append(data, o.Data)
		}
	}
	h := format.newHash()
	h.Write(data)
	return h.Sum(data), append(offsets, len(data))
}

// install syncs all contents before any file gets its name, so that no crash leaves a named object incomplete.
func (db *DB) install(b *disk.Batch, files []file) error {
	// git prune collects files of this name that a killed writer left.
	prefix := filepath.Join(db.dir, "tmp_obj_"+strconv.FormatUint(rand.Uint64(), 36)+"_")
	for i, f := range files {
		if err := b.Create(prefix+strconv.Itoa(i), f.data, 0o444); err != nil {
			return err
		}
		if err := failpoint.Hit("object-write"); err != nil {
			return err
		}
	}
	if err := failpoint.Hit("object-sync"); err != nil {
		return err
	}
	if err := b.Flush(); err != nil {
		return err
	}
	for i, f := range files {
		err := b.InDir(filepath.Dir(f.path), func() error { return b.Rename(prefix+strconv.Itoa(i), f.path) })
		// Windows does not replace a file that git made read-only. Its content is the same, so a touch will do.
		if now := time.Now(); err != nil && (!disk.Denied(err) || os.Chtimes(f.path, now, now) != nil) {
			return err
		}
		if err := failpoint.Hit("object-rename"); err != nil {
			return err
		}
	}
	if err := failpoint.Hit("object-dir-sync"); err != nil {
		return err
	}
	return b.Flush()
}
