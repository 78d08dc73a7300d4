package disk

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReadFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	_, err := ReadFile(path)
	require.True(t, Absent(err))
	_, err = ReadFile(filepath.Dir(path))
	require.Error(t, err)
	for _, size := range []int{0, 1, 1 << 20, 1<<20 + 1, 3 << 20} {
		want := strings.Repeat("abcdefg", size/7+1)[:size]
		require.NoError(t, os.WriteFile(path, []byte(want), 0o666))
		got, err := ReadFile(path)
		require.NoError(t, err)
		require.True(t, want == string(got), "a file of %d bytes", size)
	}
}
