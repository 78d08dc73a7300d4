package watch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
)

func TestEachNumberedLineOfAPatchIsThatLineOfItsFile(t *testing.T) {
	dir := gittest.Repo(t)
	middle := strings.Repeat("same\n", 20)
	files := map[string]string{"plain": "", "with space": "", "größe": ""}
	for _, text := range []string{"-- old\n" + middle + "last\n", "++ b/other\ndiff x\n@@ y\n" + middle + "end"} {
		for name := range files {
			files[name] = name + "\n" + text
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(files[name]), 0o600))
		}
		gittest.Git(t, dir, "add", ".")
		gittest.Git(t, dir, "commit", "-m", "Change")
	}
	added := 0
	for _, l := range readPatch(gittest.Git(t, dir, "diff", "HEAD~")) {
		if l.number > 0 {
			require.Equal(t, strings.Split(files[l.path], "\n")[l.number-1], l.text[1:])
		}
		if l.tone == green {
			added++
		}
	}
	require.Equal(t, 4*len(files), added)
}
