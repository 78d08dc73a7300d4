package term_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/term"
)

func TestClean(t *testing.T) {
	assert.Equal(t, "[31ma\tb\nc", term.Clean("\x1b[31ma\tb\r\n\u202ec\u009b\a"))
	assert.Equal(t, "a b c", term.Line(" a\tb\n\nc\x00"))
}

func TestColumns(t *testing.T) {
	assert.Equal(t, 5, term.Width("日本e\u0301"))
	assert.Equal(t, 4, term.Width("👩\u200d🔬👍🏽"))
	assert.Equal(t, "abcd", term.Truncate("abcd", 4))
	assert.Equal(t, "abc…", term.Truncate("abcde", 4))
	assert.Equal(t, "日…", term.Truncate("日本語", 4))
}
