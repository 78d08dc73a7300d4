package search

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestPackNeverExceedsTheBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.Custom(func(t *rapid.T) string {
			return strings.Repeat(rapid.StringOf(rapid.RuneFrom([]rune("ab \n`é語"))).Draw(t, "piece"), rapid.IntRange(0, 80).Draw(t, "times"))
		})
		var layers []Layer
		for _, name := range []LayerName{Errors, Task, Rules, Stage, Project} {
			layers = append(layers, Layer{Name: name, Text: text.Draw(t, "layer")})
		}
		var chunks []Chunk
		for _, body := range rapid.SliceOfN(text, 0, 4).Draw(t, "chunks") {
			chunks = append(chunks, Chunk{Path: "a.go", StartLine: 1, EndLine: 1 + strings.Count(body, "\n"), Text: body})
		}
		r := Pack(rapid.IntRange(0, 1500).Draw(t, "budget"), layers, chunks)
		require.LessOrEqual(t, r.Tokens, r.Budget)
		require.LessOrEqual(t, Tokens(r.Markdown()), r.Tokens)
		require.True(t, utf8.ValidString(r.Markdown()))
	})
}

func TestCutErrorsKeepTheirEnd(t *testing.T) {
	r := Pack(100, []Layer{{Name: Errors, Text: "Check tests failed:\n" + strings.Repeat("noise\n", 500) + "the cause"}, {Name: Task, Text: "Short"}}, nil)
	require.Equal(t, "Short", r.Layers[0].Text)
	require.Regexp(t, `(?s)^Check tests failed:.*\[…\].*the cause$`, r.Layers[1].Text)
	require.Greater(t, r.Tokens, 90, "what the task and the code do not need goes to the errors")
}

func TestTextCannotEndItsFence(t *testing.T) {
	ticks := strings.Repeat("`", 500_000)
	require.True(t, strings.HasSuffix(Chunk{Text: "`` " + ticks}.String(), "\n`"+ticks+"\n\n"))
}
