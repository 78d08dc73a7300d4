package textfile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/textfile"
	"lodestar/plan"
)

func TestDecode(t *testing.T) {
	for data, want := range map[string]string{
		"":                              "",
		"\xef\xbb\xbfa\r\nb\rc\r\r\n":   "a\nb\nc\n",
		"a\n\xef\xbb\xbfb\x1a":          "a\nb",
		"caf\xe9 \x93x\x94":             "café “x”",
		"\xff\xfea\x00=\xd8\x00\xde":    "a😀",
		"\xfe\xff\x00a\x00\r\x00\n":     "a\n",
		"a\uFFFD":                       "a\uFFFD",
		"\xff\xfe\x00\x00a\x00\x00\x00": "a",
		"a\x00\xe9\x00":                 "aé",
		"\x00a\x00\xe9":                 "aé",
	} {
		got, err := textfile.Decode([]byte(data))
		require.NoError(t, err, "%q", data)
		assert.Equal(t, want, got)
	}
}

func TestDecodeErrors(t *testing.T) {
	for data, want := range map[string]string{
		"one\r\ntwo\x00":     "line 2: the file is binary",
		"\uFEFFé\n\xe9":      "line 2: the text is damaged",
		"\xff\xfe\n\x00a":    "line 2: the text is damaged",
		"\xff\xfe=\xd8a\x00": "line 1: the text is damaged",
		"a\n\x81\x40":        "line 2: the text is damaged or in an unknown encoding",
	} {
		_, err := textfile.Decode([]byte(data))
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyAnAssumedEncodingIsWarnedOf(t *testing.T) {
	for _, legacy := range []string{"caf\xe9", "\xcf\xeb\xe0\xed", "\xbc\xc6\xbb\xae", "é é \xe9"} {
		assert.Contains(t, textfile.EncodingWarning([]byte(legacy)), "Windows-1252 was assumed")
	}
	for _, unicode := range []string{"", "План", "\xff\xfe\xe9\x00"} {
		assert.Empty(t, textfile.EncodingWarning([]byte(unicode)))
	}
}

func TestParseYAML(t *testing.T) {
	top, err := textfile.ParseYAML("---\na:\n\u00a0\u00a0b:\u00a0c\u00a0d\n---\n")
	require.NoError(t, err)
	assert.Equal(t, "c\u00a0d", top.Content[1].Content[1].Value)

	top, err = textfile.ParseYAML("# nothing\n")
	require.NoError(t, err)
	assert.Equal(t, "!!null", top.Tag)

	_, err = textfile.ParseYAML("a: &a [*a]")
	require.ErrorIs(t, err, plan.ErrTooLarge)
}

func TestParseYAMLErrors(t *testing.T) {
	for text, want := range map[string]string{
		"a:\n  b: 1\n  c: 2\n d: 3\n": "line 4: invalid YAML",
		"a:\n\tb: 1\n":                "line 2: invalid YAML: the line is indented with a tab",
		"a: 1\nb: c: d\n":             "line 2: invalid YAML: mapping values",
		"a: 1\nb: *c\nd: 1\n":         "line 2: invalid YAML: unknown anchor",
		"a: 1\n---\nb: 2\n":           "line 3: a second YAML document",
	} {
		_, err := textfile.ParseYAML(text)
		assert.ErrorContains(t, err, want)
	}
}
