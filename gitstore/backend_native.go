package gitstore

import (
	"context"
	"io/fs"
	"strings"

	"lodestar/gitstore/internal/disk"
	"lodestar/gitstore/internal/odb"
	"lodestar/gitstore/internal/reffile"
	"lodestar/gitstore/internal/reftable"
)

// nativeBackend works on the repository's files directly.
type nativeBackend struct {
	store   *Store
	objects *odb.DB
	reader  refReader
}

// refReader reads refs in one of git's formats.
type refReader interface {
	Resolve(name string) (odb.ID, error)
	Follow(name string) (string, odb.ID, error)
	List(prefix string) ([]reffile.Ref, error)
	Path(name string) string
}

func newNativeBackend(s *Store, objects *odb.DB) *nativeBackend {
	n := &nativeBackend{store: s, objects: objects, reader: s.files}
	if s.reftable {
		n.reader = reftable.Dir{Common: s.commonDir, Own: s.gitDir, Format: s.format}
	}
	return n
}

func (n *nativeBackend) name() string { return "native" }

func (n *nativeBackend) close() error { return n.objects.Close() }

func (n *nativeBackend) read(id odb.ID) (odb.Object, error) { return n.objects.Read(id) }

func (n *nativeBackend) has(id odb.ID) (bool, error) { return n.objects.Has(id) }

func (n *nativeBackend) resolve(ref string) (odb.ID, error) { return n.reader.Resolve(ref) }

func (n *nativeBackend) refs(prefix string) ([]reffile.Ref, error) { return n.reader.List(prefix) }

func (n *nativeBackend) head() (string, error) {
	name, id, err := n.reader.Follow("HEAD")
	switch {
	case name != "HEAD":
		return name, err
	case id == "":
		return "", &fs.PathError{Op: "read", Path: n.reader.Path(name), Err: fs.ErrNotExist}
	}
	return "", nil
}

func (n *nativeBackend) write(_ context.Context, objects []odb.Object) error {
	b := n.store.policy.Begin()
	defer b.Close()
	return n.flush(b, objects)
}

// flush stores objects, and makes them durable in the same rounds of syncing as what b already holds.
func (n *nativeBackend) flush(b *disk.Batch, objects []odb.Object) error {
	if len(objects) <= odb.MaxLoose {
		return n.objects.WriteLoose(b, objects)
	}
	name, err := n.objects.WritePack(b, objects)
	if err != nil {
		return err
	}
	return n.store.adoptPack(name)
}

func (n *nativeBackend) move(ctx context.Context, m refMove) error {
	if n.store.reftable || m.to == "" || hasReflog(m.Name) || reffile.PerWorktree(m.Name) {
		if err := n.write(ctx, m.objects); err != nil {
			return err
		}
		return newGitBackend(n.store).updateRef(ctx, m)
	}
	b := n.store.policy.Begin()
	defer m.Clear() //nolint:errcheck // the next move clears what is left
	defer b.Close()
	if err := m.Stage(b, m.to); err != nil {
		return err
	}
	if err := n.flush(b, m.objects); err != nil {
		return err
	}
	return n.store.whenUnlocked(ctx, []string{m.LockPath()}, func() error { return m.Commit(b, m.from, m.to) })
}

// hasReflog reports whether git logs the moves of a ref by default. Users recover work from those logs, so such moves
// are left to git.
func hasReflog(ref string) bool {
	return strings.HasPrefix(ref, "refs/heads/") || strings.HasPrefix(ref, "refs/remotes/") ||
		strings.HasPrefix(ref, "refs/notes/")
}
