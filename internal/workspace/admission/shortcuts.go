package admission

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/workspace/shortcut"
)

// Most work is a few small files on a short branch. Reading those objects costs far less than starting git does.

func (e *examination) diff(ctx context.Context, from, to string) ([]gitcmd.Change, error) {
	if e.Objects != nil {
		if changes, ok := shortcut.Diff(e.Objects, from, to); ok {
			return changes, nil
		}
	}
	return e.git.Diff(ctx, from, to)
}

// mayHaveMerges reports false if Source is known to have no merge commit beyond Old.
func (e *examination) mayHaveMerges() bool {
	if e.Objects == nil {
		return true
	}
	_, _, straight := shortcut.Fork(e.Objects, e.Old, e.Source)
	return !straight
}

// mayHaveMarkers reports false if no changed file is left with anything like a conflict marker.
func (e *examination) mayHaveMarkers() bool {
	const mostFiles, largestFile = 64, 1 << 20
	if e.Objects == nil || e.Checkout == "" || len(e.changes) > mostFiles || !shortcut.Applies(e.Objects) {
		return true
	}
	for _, change := range e.changes {
		if !change.To.IsBlob() {
			continue
		}
		// The file in the checkout is only a hint of the size, which keeps large blobs out of this process.
		info, err := os.Lstat(filepath.Join(e.Checkout, change.Path))
		if err != nil || info.Size() > largestFile {
			return true
		}
		content, err := e.Objects.ReadBlob(gitstore.Hash(change.To.ID()))
		if err != nil || bytes.Contains(content, []byte("<<<<<<<")) || bytes.Contains(content, []byte(">>>>>>>")) {
			return true
		}
	}
	return false
}
