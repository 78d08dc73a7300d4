package reffile

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/gitstore/internal/odb"
)

const (
	sortedHeader = "# pack-refs with: peeled fully-peeled sorted \n"
	someID       = "1111111111111111111111111111111111111111"
)

type countingReader struct {
	io.ReaderAt
	reads int
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	c.reads++
	return c.ReaderAt.ReadAt(p, offset)
}

func scan(text, prefix string) (names []string, reads int, err error) {
	file := &countingReader{ReaderAt: strings.NewReader(text)}
	err = scanPacked(file, int64(len(text)), odb.SHA1, prefix, func(ref Ref) bool {
		names = append(names, ref.Name)
		return true
	})
	return names, file.reads, err
}

func TestScanFindsEachRefInFewReads(t *testing.T) {
	var names []string
	lines := []string{sortedHeader}
	for i := range 3000 {
		names = append(names, fmt.Sprintf("refs/tags/%04d-%s", i, strings.Repeat("x", i%7*i%500)))
		lines = append(lines, someID+" "+names[i]+"\n"+strings.Repeat("^"+someID+"\n", i%2))
	}
	text := strings.Join(lines, "")
	for _, name := range names {
		found, reads, err := scan(text, name)
		require.NoError(t, err)
		require.Equal(t, []string{name}, found)
		require.Less(t, reads, 20)
	}
}

func TestScanOfUnsortedAndTruncatedFiles(t *testing.T) {
	text := someID + " refs/b\n" + someID + " refs/a\n"
	found, _, err := scan(text, "refs/a")
	require.NoError(t, err)
	require.Equal(t, []string{"refs/a"}, found)
	_, _, err = scan(text[:len(text)-2], "refs/a")
	require.ErrorIs(t, err, odb.ErrCorrupt)
}

func FuzzScanPacked(f *testing.F) {
	f.Add(someID+" refs/a\n^"+someID+"\n", "refs/")
	f.Fuzz(func(t *testing.T, text, prefix string) {
		found, _, err := scan(sortedHeader+strings.Repeat(text, 50), prefix)
		if err != nil {
			require.ErrorIs(t, err, odb.ErrCorrupt)
		}
		for _, name := range found {
			require.True(t, strings.HasPrefix(name, prefix))
		}
	})
}
