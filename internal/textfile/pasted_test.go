package textfile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/textfile"
)

func TestUncoloured(t *testing.T) {
	assert.Equal(t, "## Phase 2\n", textfile.Uncoloured("\x1b[1;32m## Phase 2\x1b[m\n"))
	assert.Equal(t, "\x1b[2J [0m", textfile.Uncoloured("\x1b[2J [0m"))
}
