package worktree

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
)

// These files, in a worktree's git directory, hold NUL-terminated fields about what its set-up did.
const (
	// providedFile names what set-up made. A directory ends in a slash.
	providedFile = "lodestar-provided"
	// setUpEditsFile has "<digest> <path>" for each file that set-up made or changed and that git does not ignore.
	setUpEditsFile = "lodestar-provided-edits"
	// beforeSetUpFile names what was pending when set-up began. It exists until the result has been recorded.
	beforeSetUpFile = "lodestar-before-set-up"
)

// GitDir returns the git directory of the worktree whose top is dir, without starting git.
func GitDir(dir string) string { return gitDirOf(dir) }

// Edits maps paths to digests of their content, so that a later change to one can be told.
type Edits map[string]string

// PendingEdits describes the uncommitted changes in the worktree whose top is dir.
func PendingEdits(ctx context.Context, dir string) (Edits, error) {
	paths, err := Changes(ctx, dir)
	if err != nil {
		return nil, err
	}
	edits := make(Edits, len(paths))
	for _, name := range paths {
		edits.note(dir, name)
	}
	return edits, nil
}

func (e Edits) note(dir, name string) { e[name] = contentDigest(filepath.Join(dir, name)) }

// untouched reports whether a path is one of the edits, and is still as it was.
func (e Edits) untouched(dir, name string) bool {
	was, ok := e[name]
	return ok && was == contentDigest(filepath.Join(dir, name))
}

// contentDigest is digest with one value for a file that is absent or cannot be read.
func contentDigest(file string) string {
	sum, err := digest(file)
	if err != nil {
		return "none"
	}
	return sum
}

// Provided is what was put into a worktree for the work, and is no part of it: the copies for .worktreeinclude,
// what set-up made or changed, and the ignored files of a spare.
type Provided struct {
	made      map[string]bool
	edits     Edits
	inherited inheritance
}

// ProvidedIn returns what was provided in the worktree whose top is dir.
func ProvidedIn(dir string) (Provided, error) {
	gitDir := gitDirOf(dir)
	copies, errCopies := includedCopies(gitDir)
	made, errMade := readFields(gitDir, providedFile)
	edits, errEdits := readFields(gitDir, setUpEditsFile)
	inherited, errInherited := readInheritance(dir)
	provided := Provided{made: map[string]bool{}, edits: Edits{}, inherited: inherited}
	for _, name := range slices.Concat(copies, made) {
		provided.made[name] = true
	}
	for _, field := range edits {
		sum, name, _ := strings.Cut(field, " ")
		provided.edits[name] = sum
	}
	return provided, errors.Join(errCopies, errMade, errEdits, errInherited)
}

// Has reports whether a path was provided, by itself or as part of a directory.
func (p Provided) Has(name string) bool { return p.Root(name) != "" }

// Root returns the provided file or directory that a path is or lies in, or "".
func (p Provided) Root(name string) string {
	name = strings.TrimSuffix(name, "/")
	if p.made[name] {
		return name
	}
	for dir := name; dir != "." && len(p.made) > 0; dir = path.Dir(dir) {
		if p.made[dir+"/"] {
			return dir
		}
	}
	if p.inherited.has(name) {
		return name
	}
	return ""
}

// Edited reports whether set-up wrote a file that git does not ignore.
func (p Provided) Edited(name string) bool { return p.edits[name] != "" }

// Wrote reports whether set-up left a file with this content.
func (p Provided) Wrote(name string, content []byte) bool {
	sum := sha256.Sum256(content)
	return p.edits[name] == hex.EncodeToString(sum[:])
}

// DropSetUpEdits restores the tracked files that only set-up has changed in the worktree whose top is dir, and that
// a branch changes too. They would keep the worktree from following that branch's landing.
func DropSetUpEdits(ctx context.Context, dir, branch string) error {
	provided, err := ProvidedIn(dir)
	if err != nil || len(provided.edits) == 0 {
		return err
	}
	git := gitcmd.In(dir)
	base, err := git.MergeBase(ctx, "HEAD", branch)
	if err != nil || base == "" {
		return err
	}
	changes, err := git.Diff(ctx, base, branch)
	if err != nil {
		return err
	}
	var paths []string
	for _, change := range changes {
		if change.From != "" && !provided.Has(change.Path) && provided.edits.untouched(dir, change.Path) {
			paths = append(paths, change.Path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	return git.WithFields(paths).Run(ctx, "checkout-index", "--force", "--index", "-z", "--stdin")
}

// isNoWork reports whether a changed path holds nothing but what was provided.
func (p Provided) isNoWork(dir, name string, isUntracked bool) bool {
	if _, recorded := p.edits[name]; recorded {
		return p.edits.untouched(dir, name)
	}
	return isUntracked && p.Has(name)
}

// Provide runs setUp for the worktree whose top is dir, and records what it made or changed there, also if it fails.
// Commits leave that out, whatever becomes of .gitignore. After a kill, the next call records both runs.
func Provide(ctx context.Context, dir string, setUp func() error) error {
	gitDir := gitDirOf(dir)
	if !exists(filepath.Join(gitDir, beforeSetUpFile)) {
		before, err := listPending(ctx, gitcmd.In(dir))
		if err != nil {
			return err
		}
		provided, err := ProvidedIn(dir)
		if err != nil {
			return err
		}
		var paths []string
		for _, p := range before {
			// What an earlier set-up wrote stays set-up's, also if this one writes it differently.
			if !provided.edits.untouched(dir, p.path) {
				paths = append(paths, p.path)
			}
		}
		if err := writeFields(gitDir, beforeSetUpFile, paths); err != nil {
			return err
		}
	}
	failure := setUp()
	return errors.Join(failure, recordSetUp(context.WithoutCancel(ctx), dir, gitDir))
}

func recordSetUp(ctx context.Context, dir, gitDir string) error {
	before, err := readFields(gitDir, beforeSetUpFile)
	if err != nil {
		return err
	}
	slices.Sort(before)
	after, err := listPending(ctx, gitcmd.In(dir))
	if err != nil {
		return err
	}
	provided, err := ProvidedIn(dir)
	if err != nil {
		return err
	}
	for _, p := range after {
		_, old := slices.BinarySearch(before, p.path)
		if old || p.head.IsSubmodule() {
			continue
		}
		if p.kind == untracked || p.kind == ignored {
			provided.made[p.path] = true
		}
		if p.kind != ignored && !p.isRepository() {
			provided.edits.note(dir, p.path)
		}
	}
	var edits []string
	for name, sum := range provided.edits {
		edits = append(edits, sum+" "+name)
	}
	if err := writeFields(gitDir, providedFile, slices.Sorted(maps.Keys(provided.made))); err != nil {
		return err
	}
	if err := writeFields(gitDir, setUpEditsFile, edits); err != nil {
		return err
	}
	return os.Remove(filepath.Join(gitDir, beforeSetUpFile))
}

// readFields reads a file of NUL-terminated fields. A file that does not exist has none.
func readFields(gitDir, name string) ([]string, error) {
	data, err := os.ReadFile(filepath.Join(gitDir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 }), err
}

func writeFields(gitDir, name string, fields []string) error {
	var text strings.Builder
	for _, field := range fields {
		text.WriteString(field + "\x00")
	}
	return replaceFile(filepath.Join(gitDir, name), text.String())
}
