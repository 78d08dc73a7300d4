package strictyaml_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/strictyaml"
)

type colour string

func (colour) Choices() []string { return []string{"red", "sea_green"} }

type sample struct {
	Name    string   `yaml:"name"`
	Colours []colour `yaml:"colours"`
	Limits  struct {
		Wait  time.Duration `yaml:"max_wait"`
		Tries int           `yaml:"tries"`
		Hard  bool          `yaml:"hard"`
	} `yaml:"limits"`
}

func TestSpellingIsForgiven(t *testing.T) {
	want := sample{Name: "007", Colours: []colour{"sea_green"}}
	want.Limits.Wait, want.Limits.Tries, want.Limits.Hard = 90*time.Minute, 3, true
	const clean = "name: '007'\ncolours: [sea_green]\nlimits: {max_wait: 1h30m, tries: 3, hard: true}\n"
	utf16 := "\xff\xfe"
	for _, r := range clean {
		utf16 += string(r) + "\x00"
	}
	for _, text := range []string{
		clean, utf16, "```yaml\n" + clean + "```\n",
		"\uFEFFName : 007\r\nCOLOURS: ' Sea-Green '\r\nlimits:\r\n  Max-Wait: 1h 30m\r\n  tries: '3'\r\n  hard: Yes\r\n",
	} {
		var got sample
		require.NoError(t, strictyaml.Merge([]byte(text), &got), text)
		assert.Equal(t, want, got, text)
	}
}

func TestAGuessIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"title: x":                 `line 2: unknown key "title"`,
		"Name: y":                  `line 2: key "Name" is given twice`,
		"colours: [red, blue]":     `line 2: colours: "blue" is not one of red, sea_green`,
		"colours: [red, null]":     "line 2: colours: entry 2 is empty",
		"limits: 3":                "line 2: limits: expected keys with values",
		"limits:\n  max_wait: 15":  `line 3: limits.max_wait: "15" is not a length of time`,
		"limits:\n  tries: [1, 2]": "line 3: limits.tries: expected a single value",
		"limits:\n  hard: maybe":   "line 3: limits.hard: \"maybe\" is neither true nor false",
	} {
		assert.ErrorContains(t, strictyaml.Merge([]byte("name: x\n"+text), &sample{}), want)
	}
}

func TestAbsentKeysStayAndNullResets(t *testing.T) {
	got := sample{Name: "kept", Colours: []colour{"red"}}
	require.NoError(t, strictyaml.Merge([]byte("colours: null"), &got))
	assert.Equal(t, sample{Name: "kept"}, got)
}
