package worktree

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
)

const (
	includeFile = ".worktreeinclude"
	// manifestFile, in a worktree's git directory, holds NUL-terminated fields: the checkout that files were copied
	// from, then "<digest> <path>" for each copy.
	manifestFile = "lodestar-included"
)

// copyIncluded copies the files that from's .worktreeinclude names, and its generated hooks, into a worktree, and
// records what they held.
func copyIncluded(ctx context.Context, from string, to Info) ([]string, error) {
	if from == "" {
		return nil, nil
	}
	hooksPath, err := relativeHooksPath(ctx, to.Path)
	if err != nil {
		return nil, err
	}
	names, err := includedNames(ctx, from, to.Path, hooksPath)
	if err != nil {
		return nil, err
	}
	// While it filled the worktree, Git LFS may have put hooks of its own where the generated ones belong.
	for _, name := range names {
		if filepath.Dir(name) != filepath.Clean(hooksPath) || hooksPath == "" {
			continue
		}
		if err := os.Remove(filepath.Join(to.Path, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	copied, err := copyAndRecord(from, to, names)
	if err != nil {
		return nil, err
	}
	if hooksPath != "" && isDir(filepath.Join(from, hooksPath)) && !isDir(filepath.Join(to.Path, hooksPath)) {
		warn(ctx, "git commit runs no hooks in %s, which lacks core.hooksPath (%s): commit or ignore that folder, "+
			"or make the path absolute", to.Path, hooksPath)
	}
	return copied, nil
}

func copyAndRecord(from string, to Info, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	var copied []string
	manifest := []string{physicalPath(from)}
	for _, name := range names {
		source, target := filepath.Join(from, name), filepath.Join(to.Path, name)
		sum, err := digest(source)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil && !exists(target) {
			err = copyFile(source, target)
		}
		if err != nil {
			return nil, err
		}
		copied, manifest = append(copied, name), append(manifest, sum+" "+name)
	}
	return copied, replaceFile(filepath.Join(to.GitDir, manifestFile), strings.Join(manifest, "\x00")+"\x00")
}

func includedNames(ctx context.Context, from, to, hooksPath string) ([]string, error) {
	names, err := generatedHooks(ctx, from, hooksPath)
	if err != nil {
		return nil, err
	}
	if exists(filepath.Join(from, includeFile)) {
		named, err := gitcmd.In(from).Fields(ctx,
			"ls-files", "-z", "--others", "--ignored", "--exclude-from="+includeFile)
		if err != nil {
			return nil, err
		}
		names = append(names, named...)
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		// A final slash marks a nested repository. A link on the way would lead the copy out of the worktree.
		return strings.HasSuffix(name, "/") || behindNonDirectory(to, name)
	})
	if err := copySelfIgnoring(ctx, from, to, names); err != nil {
		return nil, err
	}
	// A copy that the new worktree does not ignore would go into its next commit, secrets and all.
	return ignoredAmong(ctx, to, names)
}

// copySelfIgnoring copies the .gitignore files among names that are ignored once they are in place. That is how a
// generated folder ignores itself.
func copySelfIgnoring(ctx context.Context, from, to string, names []string) error {
	var tried []string
	for _, name := range names {
		if filepath.Base(name) != ".gitignore" || exists(filepath.Join(to, name)) {
			continue
		}
		if err := copyFile(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
		tried = append(tried, name)
	}
	ignored, err := ignoredAmong(ctx, to, tried)
	for _, name := range tried {
		if !slices.Contains(ignored, name) {
			err = errors.Join(err, os.Remove(filepath.Join(to, name)))
		}
	}
	return err
}

// ignoredAmong returns those of the names that the checkout at dir ignores.
func ignoredAmong(ctx context.Context, dir string, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = "./" + name // the prefix keeps a colon from being read as pathspec magic
	}
	ignored, err := gitcmd.In(dir).WithFields(paths).Fields(ctx, "check-ignore", "-z", "--stdin")
	if code := gitcmd.ExitCode(err); code != 0 && code != 1 {
		return nil, err
	}
	for i, name := range ignored {
		ignored[i] = strings.TrimPrefix(name, "./")
	}
	return ignored, nil
}

func behindNonDirectory(root, name string) bool {
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if stat, err := os.Lstat(filepath.Join(root, dir)); err == nil && !stat.IsDir() {
			return true
		}
	}
	return false
}

// copyFile copies a file with its permissions, or a link as a link. A kill never leaves half a file at target.
func copyFile(source, target string) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	if link, err := os.Readlink(source); err == nil {
		return os.Symlink(link, target)
	}
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	stat, err := in.Stat()
	if err != nil {
		return err
	}
	partial := target + ".lodestar-partial"
	_ = os.Remove(partial) // left by a kill; if it stays, the next step says so
	out, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, stat.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err := errors.Join(err, out.Close()); err != nil {
		return errors.Join(err, os.Remove(partial))
	}
	return os.Rename(partial, target)
}

// digest identifies the content of a file, or the text of a link.
func digest(path string) (string, error) {
	stat, err := os.Lstat(path)
	if err != nil {
		return "", err
	}
	if !stat.Mode().IsRegular() {
		link, _ := os.Readlink(path)
		return "special:" + hex.EncodeToString([]byte(link)), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// includedCopies lists the files that were copied into the worktree with this git directory.
func includedCopies(gitDir string) ([]string, error) {
	fields, err := readFields(gitDir, manifestFile)
	var names []string
	for _, field := range fields[min(1, len(fields)):] { // the first is where they came from
		_, name, _ := strings.Cut(field, " ")
		names = append(names, name)
	}
	return names, err
}

// changedCopies lists the .worktreeinclude copies that match neither what was copied nor what the original holds now.
func changedCopies(info Info) ([]string, error) {
	data, err := os.ReadFile(filepath.Join(info.GitDir, manifestFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	fields := strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
	var changed []string
	for _, field := range fields[1:] {
		copied, name, _ := strings.Cut(field, " ")
		now, err := digest(filepath.Join(info.Path, name))
		if errors.Is(err, fs.ErrNotExist) || now == copied {
			continue
		}
		if original, _ := digest(filepath.Join(fields[0], name)); err != nil || now != original {
			changed = append(changed, name)
		}
	}
	return changed, nil
}
