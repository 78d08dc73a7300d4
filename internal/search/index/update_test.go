package index

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/search/corpus"
	"lodestar/internal/testutil/gittest"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	os.Exit(m.Run())
}

// untilCommit is a patience that ends once the index holds something.
type untilCommit struct {
	context.Context
	x *Index
}

func (u untilCommit) Err() error {
	if known, _ := u.x.docs(); len(known) > 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestLargeFilesMakeShortBatches(t *testing.T) {
	dir := gittest.Repo(t)
	for i := range 12 {
		gittest.Write(t, dir, fmt.Sprintf("%d.bin", i), fmt.Sprint(i)+strings.Repeat("\x00", 500<<10))
		if i == 5 {
			gittest.Git(t, dir, "add", "--all")
		}
	}
	files, err := corpus.OfWorktree(t.Context(), dir)
	require.NoError(t, err)
	require.NoError(t, With(t.Context(), t.TempDir(), func(x *Index) error {
		_, added, err := x.Update(t.Context(), untilCommit{t.Context(), x}, files)
		assert.Positive(t, added)
		assert.Less(t, added, 12)
		return err
	}))
}
