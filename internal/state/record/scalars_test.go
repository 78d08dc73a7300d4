package record

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestReadingByLinesAgreesWithTheParser(t *testing.T) {
	type item struct {
		Text string    `yaml:"text"`
		At   time.Time `yaml:"at"`
	}
	type sample struct {
		Title string   `yaml:"title"`
		Items []item   `yaml:"items,omitempty"`
		List  []string `yaml:"list,omitempty"`
		Inner item     `yaml:"inner"`
	}
	awkward := rapid.StringOf(rapid.RuneFrom([]rune("ax012 ,:-#[]\"'\\\n\t\x00\x1b\u0080\u0085\u2028é😀")))
	text := rapid.OneOf(rapid.StringMatching(`[a-z ]*`), awkward, rapid.String())
	rapid.Check(t, func(t *rapid.T) {
		data, err := Marshal(sample{
			Title: text.Draw(t, "title"),
			Items: []item{{Text: text.Draw(t, "item")}},
			List:  rapid.SliceOfN(text, 0, 3).Draw(t, "list"),
		})
		require.NoError(t, err)
		root, err := Parse(data)
		require.NoError(t, err)
		want, err := appendNode(nil, Scalar{}, root)
		require.NoError(t, err)
		got, err := AppendScalars(nil, data)
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}

func TestScalarsOfARecordThatWasEditedByHand(t *testing.T) {
	got, err := AppendScalars(nil, []byte("a: \"one\n  two\"\nb: >-\n  c: three\n  four\nd: {e: 'five'}\n"))
	require.NoError(t, err)
	require.Equal(t, []Scalar{{"a", "a", "one two"}, {"b", "b", "c: three four"}, {"d", "e", "five"}}, got)
}
