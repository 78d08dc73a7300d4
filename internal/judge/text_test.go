package judge

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/settings"
)

func TestPatternsSeeTextWithBadBytes(t *testing.T) {
	t.Parallel()
	// widen puts the same bytes before and after each ASCII character.
	widen := func(before, after string) string {
		return before + strings.Join(strings.Split("key=1\r\n", ""), after+before) + after
	}
	for name, content := range map[string]string{
		"UTF-8 with a bad byte":    "é ü \xff\r\nkey=1\r\n",
		"after a byte order mark":  "\uFEFFkey=1\n\xff",
		"with a control character": "key=1\n\x01\xe9",
		"Shift JIS":                "\x81\x40\x82\xa0\nkey=1\n",
		"UTF-16 cut short":         "\xff\xfe" + widen("", "\x00") + "x",
		"UTF-16 without a mark":    widen("\x00", "") + "\xd8\x00",
		"UTF-32":                   "\xff\xfe\x00\x00" + widen("", "\x00\x00\x00"),
	} {
		work := &change{files: map[string]string{"f": content}}
		assert.False(t, work.judged(t, "", settings.Check{Name: "c", Require: "Licence"}).Passed, name)
		assert.True(t, work.judged(t, "", settings.Check{Name: "c", Require: "^key=1$"}).Passed, name)
		assert.False(t, work.judged(t, "", settings.Check{Name: "c", Forbid: "^key=1$"}).Passed, name)
	}

	misread := &change{files: map[string]string{"f": "clé \xe9 \xe8"}}
	assert.False(t, misread.judged(t, "", settings.Check{Name: "c", Forbid: "clé"}).Passed)
	image := &change{files: map[string]string{"f": "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"}}
	assert.True(t, image.judged(t, "", settings.Check{Name: "c", Require: "Licence"}).Passed)
	assert.False(t, image.judged(t, "", settings.Check{Name: "c", Forbid: "IHDR"}).Passed)
}
