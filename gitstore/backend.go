package gitstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"

	"lodestar/gitstore/internal/odb"
	"lodestar/gitstore/internal/reffile"
)

// backend is access to objects and refs. Names and ids have been validated.
type backend interface {
	name() string
	// read returns odb.ErrMissing for an absent object.
	read(odb.ID) (odb.Object, error)
	has(odb.ID) (bool, error)
	// resolve returns the empty id for an absent ref.
	resolve(ref string) (odb.ID, error)
	refs(prefix string) ([]reffile.Ref, error)
	head() (string, error)
	// write stores distinct objects durably.
	write(context.Context, []odb.Object) error
	// move stores the objects and then moves the ref. The caller holds the lock on the ref's staging file.
	move(context.Context, refMove) error
	close() error
}

// refMove is a compare-and-swap, with the objects that the new value needs.
type refMove struct {
	reffile.Move
	from, to odb.ID
	objects  []odb.Object
}

// object reads an object of a known type. If it is absent, the error wraps missing: ErrNotFound where the caller named
// it, and ErrCorrupt where the repository did.
func (s *Store) object(id odb.ID, kind plumbing.ObjectType, missing error) ([]byte, error) {
	o, err := s.backend.read(id)
	switch {
	case errors.Is(err, odb.ErrMissing):
		return nil, fmt.Errorf("%w: %s %s is missing", missing, kind, id)
	case err != nil:
		return nil, err
	case o.Type != kind:
		return nil, fmt.Errorf("%w: %s is a %s, not a %s", missing, id, o.Type, kind)
	}
	return o.Data, nil
}

// id converts a caller's hash. One that is malformed names nothing, and so is not found.
func (s *Store) id(h Hash) (odb.ID, error) {
	id, ok := s.format.Parse(string(h))
	if !ok && h != "" {
		return "", fmt.Errorf("%w: %q is not an object id", ErrNotFound, h)
	}
	return id, nil
}

// Has reports whether the repository holds an object. It fetches nothing, even in a partial clone.
func (s *Store) Has(h Hash) (bool, error) {
	id, ok := s.format.Parse(string(h))
	if !ok {
		return false, nil
	}
	return s.backend.has(id)
}
