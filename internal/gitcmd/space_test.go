package gitcmd

import (
	"errors"
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAGitThatRanOutOfSpaceIsENOSPC(t *testing.T) {
	for stderr, want := range map[string]bool{
		"fatal: unable to write loose object file: No space left on device":     true,
		"fatal: sha1 file 'index.lock' write error. Out of diskspace":           true,
		"error: unable to write file a\nfatal: Could not reset index file":      true,
		"error: unable to write file .git/objects/ab/cd: Permission denied":     false,
		"remote: fatal: write error: No space left on device\nerror: no unpack": false,
	} {
		err := fmt.Errorf("step: %w", &Error{Args: []string{"add"}, Code: 128, Stderr: stderr})
		require.Equal(t, want, errors.Is(err, syscall.ENOSPC), stderr)
	}
	require.False(t, DiskFull(t.TempDir()))
}
