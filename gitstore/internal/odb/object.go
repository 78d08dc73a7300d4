// Package odb reads and writes a git object directory without starting git.
package odb

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"strconv"

	"github.com/go-git/go-git/v5/plumbing"
	githash "github.com/go-git/go-git/v5/plumbing/hash"
)

var (
	// ErrMissing reports that an object is nowhere in the repository.
	ErrMissing = errors.New("object is missing")
	// ErrCorrupt reports stored bytes that git would not have written.
	ErrCorrupt = errors.New("repository is damaged")
)

// ID is an object id as raw bytes. The empty ID means none.
type ID string

// String returns the id in hex.
func (id ID) String() string {
	var digits [2 * SHA256]byte
	return string(hex.AppendEncode(digits[:0], []byte(id)))
}

// Format is a repository's hash function, named by the length of its ids in bytes.
type Format int

// The formats that git has.
const (
	SHA1   Format = githash.Size
	SHA256 Format = sha256.Size
)

func (f Format) newHash() hash.Hash {
	if f == SHA256 {
		return sha256.New()
	}
	return githash.New(githash.CryptoType)
}

// Parse reads a whole id in hex.
func (f Format) Parse(text string) (ID, bool) {
	if len(text) != 2*int(f) {
		return "", false
	}
	var digits [2 * SHA256]byte
	var raw [SHA256]byte
	if _, err := hex.Decode(raw[:], digits[:copy(digits[:], text)]); err != nil {
		return "", false
	}
	return ID(raw[:f]), true
}

// Object is a git object. Data may be shared, and is not to be changed.
type Object struct {
	ID   ID
	Type plumbing.ObjectType
	Data []byte
}

// NewObject works out the id of data.
func (f Format) NewObject(kind plumbing.ObjectType, data []byte) Object {
	o := Object{Type: kind, Data: data}
	h := f.newHash()
	h.Write(o.header())
	h.Write(data)
	o.ID = ID(h.Sum(nil))
	return o
}

func (o Object) header() []byte {
	header := append(append(make([]byte, 0, 32), o.Type.String()...), ' ')
	return append(strconv.AppendInt(header, int64(len(o.Data)), 10), 0)
}
