package record_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lodestar/internal/state/record"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

type item struct {
	ID   string `yaml:"id"`
	Text string `yaml:"text,omitempty"`
}

type sample struct {
	Text  string            `yaml:"text"`
	List  []string          `yaml:"list,omitempty"`
	Meta  map[string]string `yaml:"meta,omitempty"`
	Lease *item             `yaml:"lease,omitempty"`
	Items []item            `yaml:"items,omitempty"`
}

func requireRoundTrip(t require.TestingT, text string) {
	want := sample{Text: text, List: []string{text}, Meta: map[string]string{text: text}, Items: []item{{"a", text}}}
	data, err := new(record.Record).Encode(&want, noon)
	require.NoError(t, err)
	var got sample
	rec, err := record.Decode(data, &got)
	require.NoError(t, err, "%s", data)
	require.Equal(t, want, got)
	again, err := rec.Encode(&got, noon)
	require.NoError(t, err)
	require.Nil(t, again, "writing %q back is a change", text)
}

func TestAnyTextRoundTrips(t *testing.T) {
	for _, text := range []string{"", "\tfoo\nbar\n", "null", "~", "<<", "007", "a: b # c", "\x00\x1b[0m", "\r\n", "\ufeff", "\u0085\u2028", " a ", "caf\xe9"} {
		requireRoundTrip(t, text)
	}
	rapid.Check(t, func(t *rapid.T) {
		requireRoundTrip(t, rapid.String().Draw(t, "text"))
		requireRoundTrip(t, rapid.StringMatching(`[a \t\n"\\:#-]{100,300}`).Draw(t, "long text"))
		requireRoundTrip(t, string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")))
	})
}

func TestUnknownFieldsSurvive(t *testing.T) {
	var s sample
	rec, err := record.Decode([]byte("text: a\nlater: [1, 2]\nlease: {id: L1, host: x}\nitems:\n- {id: a, weight: 3}\n"), &s)
	require.NoError(t, err)
	s.Text, s.Items = "b", []item{{ID: "new"}, s.Items[0]}
	data, err := rec.Encode(&s, noon)
	require.NoError(t, err)
	assert.YAMLEq(t, `{text: b, later: [1, 2], lease: {id: L1, host: x}, items: [{id: new}, {id: a, weight: 3}],
		edited: {text: 2026-01-02T12:00:00Z, items: 2026-01-02T12:00:00Z}}`, string(data))

	s.Lease.ID = "L2"
	data, err = rec.Encode(&s, noon)
	require.NoError(t, err)
	assert.NotContains(t, string(data), "host", "a new lease inherits nothing")
}

func TestAnEditIsLaterThanTheOneItReplaces(t *testing.T) {
	var s sample
	rec, err := record.Decode([]byte("text: a\nedited: {text: 2026-01-02T12:00:00Z}\n"), &s)
	require.NoError(t, err)
	s.Text = "b"
	data, err := rec.Encode(&s, noon.Add(-time.Hour))
	require.NoError(t, err)
	root, err := record.Parse(data)
	require.NoError(t, err)
	assert.True(t, record.Time(record.Field(record.Field(root, "edited"), "text")).After(noon))
}

func TestParseWantsAMapping(t *testing.T) {
	for _, data := range []string{"", "- a", "a: [", "text"} {
		_, err := record.Parse([]byte(data))
		assert.Error(t, err, data)
	}
}
