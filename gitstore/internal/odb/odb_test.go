package odb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/stretchr/testify/require"

	"lodestar/gitstore/internal/disk"
)

// encodeIndex uses go-git to make an index in which entry i has the id ids[i] and the offset step*(i+1).
func encodeIndex(t testing.TB, ids []ID, step uint64) []byte {
	var w idxfile.Writer
	for i, id := range ids {
		w.Add(plumbing.Hash([]byte(id)), step*uint64(i+1), 0)
	}
	require.NoError(t, w.OnFooter(plumbing.Hash{}))
	index, err := w.Index()
	require.NoError(t, err)
	var out bytes.Buffer
	_, err = idxfile.NewEncoder(&out).Encode(index)
	require.NoError(t, err)
	return out.Bytes()
}

// crowdedID returns ids that share their first byte, as those of a huge pack do.
func crowdedID(i int) ID {
	id := bytes.Repeat([]byte{7}, int(SHA1))
	binary.BigEndian.PutUint32(id[1:], uint32(i))
	return ID(id)
}

func TestIndexOfAHugePack(t *testing.T) {
	const count, step = 1000, 1 << 23
	var ids []ID
	for i := range count {
		ids = append(ids, crowdedID(2*i+1))
	}
	x, err := readIndex(bytes.NewReader(encodeIndex(t, ids, step)), SHA1)
	require.NoError(t, err)
	for i := range 2*count + 1 {
		offset, err := x.find(crowdedID(i))
		if i%2 == 0 {
			require.ErrorIs(t, err, ErrMissing)
			continue
		}
		require.NoError(t, err)
		require.Equal(t, int64(i/2+1)*step, offset)
	}
}

func TestSoundCopyWinsOverDamagedOne(t *testing.T) {
	db := Open(t.TempDir(), SHA1)
	defer func() { require.NoError(t, db.Close()) }()
	b := disk.Policy{}.Begin()
	defer b.Close()
	o := SHA1.NewObject(plumbing.BlobObject, []byte("text"))
	require.NoError(t, os.MkdirAll(filepath.Dir(LoosePath(db.dir, o.ID)), 0o777))
	require.NoError(t, os.WriteFile(LoosePath(db.dir, o.ID), nil, 0o644))
	_, err := db.Read(o.ID)
	require.ErrorIs(t, err, ErrCorrupt)

	_, err = db.WritePack(b, []Object{o})
	require.NoError(t, err)
	got, err := db.Read(o.ID)
	require.NoError(t, err)
	require.Equal(t, o, got)
}

func TestLooseRoundTripAroundTheBlockSize(t *testing.T) {
	for size := maxStored - 13; size < maxStored-8; size++ {
		o := Object{Type: plumbing.BlobObject, Data: make([]byte, size)}
		got, err := Open("", SHA1).decodeLoose(encodeLoose(o, new(deflater)))
		require.NoError(t, err, strconv.Itoa(size))
		require.Equal(t, o, got)
	}
}

func FuzzLoose(f *testing.F) {
	f.Add(encodeLoose(Object{Type: plumbing.BlobObject, Data: []byte("text")}, nil))
	f.Add(new(deflater).append(nil, []byte("tree 0\x00")))
	db := Open("", SHA1)
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := db.decodeLoose(file); err != nil {
			require.ErrorIs(t, err, ErrCorrupt)
		}
	})
}

func FuzzIndex(f *testing.F) {
	f.Add(encodeIndex(f, []ID{crowdedID(1), crowdedID(2)}, 1<<30))
	f.Fuzz(func(t *testing.T, file []byte) {
		x, err := readIndex(bytes.NewReader(file), SHA1)
		if err == nil {
			_, _ = Listing{index: x}.IDs()
			_, err = x.find(crowdedID(2))
		}
		require.True(t, err == nil || errors.Is(err, ErrMissing) || errors.Is(err, ErrCorrupt), err)
	})
}

func FuzzPackEntry(f *testing.F) {
	data, _ := EncodePack(SHA1, []Object{{Type: plumbing.BlobObject, Data: []byte("text")}})
	f.Add(data, int64(12))
	f.Add(appendStored([]byte{0, 0x61, 1}, []byte{0}), int64(1))
	in := newInflater()
	f.Fuzz(func(t *testing.T, file []byte, offset int64) {
		if _, err := in.readEntry(bytes.NewReader(file), offset, SHA1); err != nil {
			require.ErrorIs(t, err, ErrCorrupt)
		}
	})
}
