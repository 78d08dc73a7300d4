package gitconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/gitcmd"
	"lodestar/internal/testutil/gittest"
)

var samples = []string{
	"",
	"\ufeff[Core]\r\n\tBare\r\n\tempty =\r\n\tlast = 1",
	"# comment\n[a] x = 1 ; comment\n[a.B]\ny=2#3\n",
	"[remote \"Or\\\"i\\gin.x\"]\n url = \" a;b \" c  d  \n",
	"[a]\nx = one \\\n two\\n\\t\\b\\\\\\\"\ny = \"\" z\nz = é\\",
	"[a]\nx = \"open\n",
	"[a]\nx = \\q\n",
	"[a]\n1x = 1\n",
	"[a]\nx y\n",
	"[a \"b\" ]\n",
	"[a",
	"[]",
}

func TestParseAgreesWithGit(t *testing.T) {
	gittest.Isolate()
	dir := t.TempDir()
	path := filepath.Join(dir, "sample")
	for _, text := range samples {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
		want, refused := listByGit(gitcmd.In(dir), "--file", path)
		got, err := Load(path)
		require.Equal(t, refused != nil, err != nil, "%q: %v, %v", text, refused, err)
		require.Equal(t, want, got, "%q", text)
	}
}

func TestIncludeCycle(t *testing.T) {
	dir := t.TempDir()
	gittest.Write(t, dir, "config", "[include]\npath = config\n")
	_, err := Load(filepath.Join(dir, "config"))
	require.ErrorContains(t, err, "nested too deeply")
}

func FuzzParse(f *testing.F) {
	for _, text := range samples {
		f.Add(text)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Parse(text)
		settings, err := Parse("[a]\nb = \"" + quote.Replace(text) + "\"\n")
		require.NoError(t, err)
		require.Equal(t, []Setting{{Key: "a.b", Value: text}}, settings)
	})
}
