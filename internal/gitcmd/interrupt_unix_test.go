//go:build unix

package gitcmd_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/gitcmd"
)

func TestOnlyARequestToStopIsAnInterruption(t *testing.T) {
	for script, interrupted := range map[string]bool{
		"kill -TERM $PPID": true,
		"exit 130":         true,
		"exit 1":           false,
		"kill -KILL $PPID": false,
	} {
		git := gitcmd.In(t.TempDir()).WithConfig("alias.sample=!" + script)
		err := git.Run(t.Context(), "sample")
		assert.Error(t, err, script)
		assert.Equal(t, interrupted, errors.Is(err, gitcmd.ErrInterrupted), "%s: %v", script, err)
	}
}
