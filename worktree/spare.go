package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd"
	"lodestar/internal/gitcmd/indexlock"
)

// Spares is a place for the files of checkouts that are finished with, from which the next checkout is made by
// rewriting only what differs. A spare is no worktree: git has forgotten it, and the checkout that takes its files has
// a new git directory. The zero value keeps nothing.
type Spares struct {
	// Dir is on the file system of the checkouts, and holds nothing else.
	Dir string
	// KeepIgnored lets ignored files pass from one checkout to the next. Without it, a checkout that is made from a
	// spare has just what a new one has.
	KeepIgnored bool
}

// mostSpares bounds the spares in one place.
const mostSpares = 8

// A spare is a numbered directory with these entries, and with writtenIndex, writtenUnder and providedFile.
const (
	spareFiles = "files"
	// spareIgnored names the ignored paths that may stay. It is written last and deleted first, so a spare that lacks
	// it was left by a kill.
	spareIgnored = "ignored"
)

// takingSpare exists in a worktree's git directory while the worktree has files of a spare that are not sorted out.
const takingSpare = "lodestar-taking-spare"

// DropSpares deletes the spares in a Spares.Dir, and the directory.
func (r Repo) DropSpares(ctx context.Context, dir string) error {
	return r.dropSpares(ctx, dir, removeLargeTree)
}

// TrashSpares is DropSpares, but leaves large spares for EmptyTrash to delete, which the caller has to see to.
func (r Repo) TrashSpares(ctx context.Context, dir string) error {
	return r.dropSpares(ctx, dir, func(dir string) error {
		r.moveToTrash(ctx, dir)
		return removeLargeTree(dir)
	})
}

func (r Repo) dropSpares(ctx context.Context, dir string, remove func(dir string) error) error {
	if !exists(dir) {
		return nil
	}
	unlock, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	// A spare that a kill leaves half deleted must not pass for a whole one.
	whole, _ := Spares{Dir: dir}.survey()
	for _, spare := range whole {
		if err := os.Remove(filepath.Join(spare, spareIgnored)); err != nil {
			return err
		}
	}
	return remove(dir)
}

// survey returns the spares, and the places that are free for more. It clears away what a kill has left.
func (s Spares) survey() (whole, free []string) {
	for n := range mostSpares {
		dir := filepath.Join(s.Dir, strconv.Itoa(n))
		if exists(filepath.Join(dir, spareIgnored)) {
			whole = append(whole, dir)
		} else if removeTree(dir) == nil {
			free = append(free, dir)
		}
	}
	return whole, free
}

// keep makes a spare of a checkout that has been set aside for deletion. The caller holds the lock, and then deletes
// whatever is left. Nothing depends on a spare, so a checkout that cannot be kept is no error.
func (s Spares) keep(ctx context.Context, info Info) {
	info.Path = aside(info)
	worthKeeping := s.KeepIgnored || exists(filepath.Join(info.GitDir, writtenIndex))
	if s.Dir == "" || !worthKeeping || !isDir(info.Path) || exists(filepath.Join(info.GitDir, takingSpare)) {
		return
	}
	_, free := s.survey()
	// The top directory is deleted and not passed on, so a shell may well be standing in that.
	if len(free) == 0 || indexlock.InUseBelow(ctx, info.Path) {
		return
	}
	if err := s.store(ctx, info, free[0]); err != nil {
		_ = removeTree(free[0]) // or else the next survey does
	}
}

func (s Spares) store(ctx context.Context, info Info, spare string) (err error) {
	var ignored []string
	if s.KeepIgnored {
		ignored, err = pruneIgnored(ctx, info)
		if err != nil {
			return err
		}
	}
	if err := moveFiles(info.Path, filepath.Join(spare, spareFiles)); err != nil {
		return err
	}
	if err := failpoint.Hit("worktree.spare-stored"); err != nil {
		return err
	}
	for _, name := range []string{writtenIndex, writtenUnder, providedFile} {
		if err := copyIndexTo(filepath.Join(info.GitDir, name), filepath.Join(spare, name)); err != nil {
			return err
		}
	}
	return writeFields(spare, spareIgnored, ignored)
}

// pruneIgnored deletes the ignored files that must not reach other work, and returns the ignored paths that may. What
// looks like source could make that work pass its checks, and the copies for .worktreeinclude are made afresh.
func pruneIgnored(ctx context.Context, info Info) ([]string, error) {
	ignored, err := listIgnored(ctx, gitcmd.In(info.Path))
	if err != nil {
		return nil, err
	}
	skip, err := notMadeByHand(info)
	if err != nil {
		return nil, err
	}
	search := sourceSearch{top: info.Path, skip: skip}
	for _, name := range ignored {
		if err := search.visit(filepath.ToSlash(filepath.Clean(name))); err != nil {
			return nil, err
		}
	}
	copies, err := includedCopies(info.GitDir)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(search.files, copies) {
		if behindNonDirectory(info.Path, name) {
			continue
		}
		if err := removeTree(filepath.Join(info.Path, name)); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(ignored, func(name string) bool { return isTiedToPath(info.Path, name) }), nil
}

// isTiedToPath reports whether a path is or lies in a directory that stops working when it is moved, and that its tool
// does not mend: a virtualenv, a conda environment or a build directory of CMake.
func isTiedToPath(top, name string) bool {
	for at := filepath.Clean(name); at != "."; at = filepath.Dir(at) {
		if dir := filepath.Join(top, at); isDir(dir) && containsAny(dir, "pyvenv.cfg conda-meta CMakeCache.txt") {
			return true
		}
	}
	return false
}

// taken describes the files that a worktree has from a spare.
type taken struct {
	// ignored are the paths that stay although they are not tracked, and provided is what set-up once made.
	ignored, provided []string
}

// take moves the files of a spare into a worktree that has just been registered, or returns nil. The caller holds the
// lock. After a failure, fill clears away what did arrive.
func (s Spares) take(info Info) *taken {
	if s.Dir == "" {
		return nil
	}
	whole, _ := s.survey()
	if len(whole) == 0 {
		return nil
	}
	from, err := s.retrieve(whole[0], info)
	if errors.Join(err, removeTree(whole[0])) != nil {
		return nil
	}
	return from
}

func (s Spares) retrieve(spare string, info Info) (*taken, error) {
	ignored, errIgnored := readFields(spare, spareIgnored)
	provided, errProvided := readFields(spare, providedFile)
	if err := errors.Join(errIgnored, errProvided, os.Remove(filepath.Join(spare, spareIgnored))); err != nil {
		return nil, err
	}
	if err := replaceFile(filepath.Join(info.GitDir, takingSpare), ""); err != nil {
		return nil, err
	}
	if err := moveFiles(filepath.Join(spare, spareFiles), info.Path); err != nil {
		return nil, err
	}
	if err := failpoint.Hit("worktree.spare-taken"); err != nil {
		return nil, err
	}
	errIndex := copyIndexTo(filepath.Join(spare, writtenIndex), filepath.Join(info.GitDir, "index"))
	errUnder := copyIndexTo(filepath.Join(spare, writtenUnder), filepath.Join(info.GitDir, writtenUnder))
	if !s.KeepIgnored {
		ignored, provided = nil, nil
	}
	return &taken{ignored: ignored, provided: provided}, errors.Join(errIndex, errUnder)
}

// moveFiles moves all that a directory holds, except .git, to another.
func moveFiles(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(to, 0o777); err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Name() == ".git" {
			continue
		}
		if err := os.Rename(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
