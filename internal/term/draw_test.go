package term_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/term"
)

func TestWrapKeepsEveryCharacterWithinTheWidth(t *testing.T) {
	assert.Equal(t, []string{"one two", "three"}, term.Wrap("one two three", 7))
	assert.Equal(t, []string{"日本", "語"}, term.Wrap("日本語", 5))
	text := "  a https://example.com/a/long/path 日本語のタイトル é end"
	for columns := 2; columns < 60; columns++ {
		lines := term.Wrap(text, columns)
		for _, line := range lines {
			assert.LessOrEqual(t, term.Width(line), columns)
		}
		assert.Equal(t, strings.ReplaceAll(text, " ", ""), strings.ReplaceAll(strings.Join(lines, ""), " ", ""))
	}
}

func TestABarIsEmptyOnlyForNothingAndFullOnlyForAll(t *testing.T) {
	assert.Equal(t, "░░░░", term.Bar(4, 0, 0))
	assert.Equal(t, "█░░░", term.Bar(4, 1, 1000))
	assert.Equal(t, "███░", term.Bar(4, 999, 1000))
	assert.Equal(t, "████", term.Bar(4, 1000, 1000))
}

func TestTimeLeft(t *testing.T) {
	now := time.Unix(0, 0)
	for want, left := range map[string]time.Duration{"ran out": 0, "59s left": 59900 * time.Millisecond, "15m left": 15 * time.Minute, "3d left": 72 * time.Hour} {
		assert.Equal(t, want, term.Left(now.Add(left), now))
	}
}
