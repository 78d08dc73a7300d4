package workspace

import (
	"context"
	"path"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
)

// ChangedBetween lists the files that differ between two trees or commits. Without a base, every file is new.
func (w *Workspace) ChangedBetween(ctx context.Context, base, end string) ([]string, error) {
	return w.diffTrees(ctx, base, end, "-z", "--name-only")
}

// PatchBetween returns the patch between two trees or commits. Without a base, every file is new.
func (w *Workspace) PatchBetween(ctx context.Context, base, end string) (string, error) {
	patch, err := w.diffTrees(ctx, base, end, "--patch", "--no-color")
	return strings.Join(patch, ""), err
}

func (w *Workspace) diffTrees(ctx context.Context, base, end string, flags ...string) ([]string, error) {
	if base == "" {
		empty, err := w.Git().Line(ctx, "mktree")
		if err != nil {
			return nil, err
		}
		base = empty
	}
	args := slices.Concat([]string{"diff-tree", "-r", "--no-renames", "--no-ext-diff"}, flags, []string{base, end})
	return w.Git().Fields(ctx, args...)
}

// StoredFile is a file as git stores it, before any filter.
type StoredFile struct {
	Path, Blob string
	Content    []byte
}

// StoredFiles reads those of the paths that are files in a tree, in the order given.
func (w *Workspace) StoredFiles(ctx context.Context, tree string, paths []string) ([]StoredFile, error) {
	listing, err := w.Git().Fields(ctx, "ls-tree", "-r", "-z", tree)
	if err != nil {
		return nil, err
	}
	blobs := make(map[string]string, len(listing))
	for _, entry := range listing {
		about, name, _ := strings.Cut(entry, "\t")
		if _, id, isBlob := strings.Cut(about, " blob "); isBlob {
			blobs[name] = id
		}
	}
	var files []StoredFile
	var ids []string
	for _, name := range paths {
		if id := blobs[path.Clean(name)]; id != "" {
			files = append(files, StoredFile{Path: name, Blob: id})
			ids = append(ids, id)
		}
	}
	contents, err := w.Git().Blobs(ctx, ids)
	if err != nil {
		return nil, err
	}
	for i := range files {
		files[i].Content = contents[files[i].Blob]
	}
	return files, nil
}

// FilteredContent returns a file's content as the filters of the checkout at dir would write it.
func (w *Workspace) FilteredContent(ctx context.Context, dir string, file StoredFile) ([]byte, error) {
	return gitcmd.In(dir).Output(ctx, "cat-file", "--filters", "--path="+path.Clean(file.Path), file.Blob)
}

// IsAncestorOfHead reports whether a commit is in the history of the checkout at dir. A commit that this clone lacks
// is an error.
func (w *Workspace) IsAncestorOfHead(ctx context.Context, dir, commit string) (bool, error) {
	err := gitcmd.In(dir).Run(ctx, "merge-base", "--is-ancestor", commit, "HEAD")
	if gitcmd.ExitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// SignerName returns git's user.name, or "" if it is not set.
func (w *Workspace) SignerName(ctx context.Context) (string, error) {
	name, err := w.Git().Line(ctx, "config", "user.name")
	if gitcmd.ExitCode(err) == 1 {
		return "", nil
	}
	return name, err
}
