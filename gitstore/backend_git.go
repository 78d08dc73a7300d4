package gitstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"lodestar/gitstore/internal/odb"
	"lodestar/gitstore/internal/reffile"
	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd"
)

// gitBackend works through git's plumbing commands.
type gitBackend struct {
	store *Store
	// git runs in the common directory, which outlives any worktree.
	git     gitcmd.Git
	objects *catFile
}

func newGitBackend(s *Store) *gitBackend {
	git := s.git(s.commonDir)
	return &gitBackend{store: s, git: git, objects: &catFile{git: git}}
}

func (g *gitBackend) name() string { return "git" }

func (g *gitBackend) close() error { return g.objects.close() }

func (g *gitBackend) read(id odb.ID) (odb.Object, error) {
	o, err := g.objects.read(id)
	if _, died := errors.AsType[*gitcmd.Error](err); died {
		// Git dies on a damaged object as it does for any other reason, so the file is asked which it was.
		if damage := odb.CheckLoose(g.store.objectDir(), id); errors.Is(damage, ErrCorrupt) {
			err = fmt.Errorf("%w: %w", ErrCorrupt, err)
		}
	}
	return o, err
}

// has uses rev-list because --missing stops a partial clone from fetching the object, in every version of git.
func (g *gitBackend) has(id odb.ID) (bool, error) {
	out, err := g.git.Output(context.Background(), "rev-list", "--objects", "--no-walk", "--filter=tree:0",
		"--missing=allow-any", "--ignore-missing", id.String(), "--")
	return err == nil && len(out) > 0, err
}

// gitFor returns the runner for the directory that holds a ref.
func (g *gitBackend) gitFor(ref string) gitcmd.Git {
	if reffile.PerWorktree(ref) {
		return g.store.git(g.store.gitDir)
	}
	return g.git
}

func (g *gitBackend) resolve(ref string) (odb.ID, error) {
	if ref == "HEAD" {
		out, err := g.gitFor(ref).Line(context.Background(), "rev-parse", "--quiet", "--verify", "HEAD")
		if gitcmd.ExitCode(err) == 1 {
			return "", nil
		}
		id, _ := g.store.format.Parse(out)
		return id, err
	}
	refs, err := g.forEachRef(ref)
	if err != nil {
		return "", err
	}
	if len(refs) > 0 && refs[0].Name == ref {
		return refs[0].ID, nil
	}
	if !g.store.reftable {
		_, _, err = g.store.files.Follow(ref) // git passes over a damaged ref as if it were absent
	}
	return "", err
}

func (g *gitBackend) refs(prefix string) ([]reffile.Ref, error) {
	listed, err := g.forEachRef(reffile.PrefixDir(prefix))
	if err != nil {
		return nil, err
	}
	var refs []reffile.Ref
	for _, ref := range listed {
		if strings.HasPrefix(ref.Name, prefix) {
			refs = append(refs, ref)
		}
	}
	if g.store.reftable {
		return refs, nil
	}
	// Git leaves out damaged refs.
	loose, err := g.store.files.Loose(prefix)
	return reffile.Sort(append(refs, loose...)), err
}

// forEachRef lists a ref and those below it. Unlike rev-parse, it never takes a name for an abbreviation of another.
func (g *gitBackend) forEachRef(pattern string) ([]reffile.Ref, error) {
	out, err := g.gitFor(pattern).Line(context.Background(), "for-each-ref", "--format=%(objectname) %(refname)", pattern)
	if err != nil {
		return nil, err
	}
	var refs []reffile.Ref
	for line := range strings.Lines(out) {
		value, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		id, ok := g.store.format.Parse(value)
		if !ok {
			return nil, fmt.Errorf("git for-each-ref printed %q", line)
		}
		refs = append(refs, reffile.Ref{Name: name, ID: id})
	}
	return refs, nil
}

func (g *gitBackend) head() (string, error) {
	name, err := g.gitFor("HEAD").Line(context.Background(), "symbolic-ref", "--quiet", "HEAD")
	if gitcmd.ExitCode(err) == 1 {
		return "", nil
	}
	return name, err
}

// write hands git a pack, so that any number of objects takes one process.
func (g *gitBackend) write(ctx context.Context, objects []odb.Object) error {
	if len(objects) == 0 {
		return nil
	}
	if err := failpoint.Hit("object-write"); err != nil {
		return err
	}
	dir := g.store.objectDir()
	pack, _ := odb.EncodePack(g.store.format, objects)
	withPack := func(args ...string) error {
		git := g.git
		git.Stdin = bytes.NewReader(pack)
		return git.Run(ctx, args...)
	}
	// Git syncs files but not directories.
	b := g.store.policy.Begin()
	defer b.Close()
	b.Changed(dir)
	if len(objects) <= odb.MaxLoose {
		// git gc removes empty object directories, also one that git has just made to write into.
		const tries = 3
		for try := 1; ; try++ {
			if err := withPack("unpack-objects", "-q"); err == nil {
				break
			} else if try == tries || ctx.Err() != nil {
				return explain(err, dir)
			}
		}
		for _, o := range objects {
			b.Changed(filepath.Dir(odb.LoosePath(dir, o.ID)))
		}
	} else {
		if err := withPack("index-pack", "--stdin"); err != nil {
			return explain(err, filepath.Join(dir, "pack"))
		}
		b.Changed(filepath.Join(dir, "pack"))
		if err := g.store.adoptPack("pack-" + odb.ID(pack[len(pack)-int(g.store.format):]).String()); err != nil {
			return err
		}
	}
	if err := failpoint.Hit("object-dir-sync"); err != nil {
		return err
	}
	return b.Flush()
}

func (g *gitBackend) move(ctx context.Context, m refMove) error {
	if err := g.write(ctx, m.objects); err != nil {
		return err
	}
	return g.updateRef(ctx, m)
}

func (g *gitBackend) updateRef(ctx context.Context, m refMove) error {
	if err := failpoint.Hit("ref-rename"); err != nil {
		return err
	}
	locks := []string{m.LockPath()}
	if g.store.reftable {
		locks[0] = g.store.reftableLock()
	} else if m.to == "" {
		locks = append(locks, filepath.Join(g.store.commonDir, "packed-refs.lock"))
	}
	if err := g.store.whenUnlocked(ctx, locks, func() error { return g.tryUpdateRef(ctx, m, locks) }); err != nil {
		return err
	}
	if err := failpoint.Hit("ref-dir-sync"); err != nil {
		return err
	}
	b := g.store.policy.Begin()
	defer b.Close()
	for dir := locks[0]; len(dir) > len(g.store.commonDir); {
		dir = filepath.Dir(dir)
		b.Changed(dir)
	}
	return b.Flush()
}

// tryUpdateRef works out why git refused from the state of the repository, since git's exit code does not say.
func (g *gitBackend) tryUpdateRef(ctx context.Context, m refMove, locks []string) error {
	value := func(id odb.ID) string {
		if id == "" {
			return strings.Repeat("00", int(g.store.format))
		}
		return id.String()
	}
	args := []string{"update-ref", "--no-deref", m.Name, value(m.to), value(m.from)}
	var refusal error
	// A lock that was in git's way may be gone by the time we look, so a refusal with no visible cause is tried again.
	for range 3 {
		// Once started, git is not cancelled: whether the ref had moved would be unknown.
		refusal = g.gitFor(m.Name).Run(context.WithoutCancel(ctx), args...)
		if gitcmd.ExitCode(refusal) <= 0 {
			return refusal
		}
		current, err := g.resolve(m.Name)
		if err != nil {
			return err
		}
		if current != m.from {
			return ErrMoved
		}
		for _, lock := range locks {
			if _, err := os.Lstat(lock); err == nil {
				return reffile.ErrLocked
			}
		}
	}
	return explain(refusal, filepath.Dir(locks[0]), filepath.Join(g.store.commonDir, "refs"))
}
