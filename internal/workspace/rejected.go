package workspace

import (
	"context"
	"io/fs"

	"lodestar/internal/gitcmd"
)

// PinRejected keeps work that was sent back from being collected, so that later work can be compared with it. A commit
// that this clone lacks is left alone.
func (w *Workspace) PinRejected(ctx context.Context, planID, commit string) error {
	if commit == "" {
		return nil
	}
	has, err := w.Git().HasCommit(ctx, commit)
	if err != nil || !has {
		return err
	}
	return w.Pin(ctx, planID, "rejected/"+commit, commit)
}

// FileAt returns a file of a tree, by its path from the root.
func (w *Workspace) FileAt(ctx context.Context, tree, path string) (content []byte, found bool, err error) {
	if !fs.ValidPath(path) || path == "." {
		return nil, false, nil
	}
	entry, err := w.Git().EntryAt(ctx, tree, path)
	if err != nil || !entry.IsBlob() {
		return nil, false, err
	}
	blobs, err := w.Git().Blobs(ctx, []string{entry.ID()})
	return blobs[entry.ID()], err == nil, err
}

// IsBinary tells binary content from text as git does.
func IsBinary(content []byte) bool { return gitcmd.IsBinary(content) }
