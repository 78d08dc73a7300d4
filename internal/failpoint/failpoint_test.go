package failpoint

import (
	"io"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEnvironment(t *testing.T) {
	t.Setenv("LODESTAR_FAILPOINT", "a=error,b=enospc,c=typo")
	enabled.Store(false)
	require.NoError(t, Hit("a"), "the normal binary ignores the variable")
	Enable()
	require.ErrorIs(t, Hit("a"), ErrInjected)
	require.ErrorIs(t, Hit("b"), syscall.ENOSPC)
	require.ErrorContains(t, Hit("c"), `unknown action "typo"`)
	require.NoError(t, Hit("d"))
}

func TestSetNests(t *testing.T) {
	outer := Set("a", func() error { return io.EOF })
	inner := Set("a", func() error { return io.ErrShortWrite })
	require.ErrorIs(t, Hit("a"), io.ErrShortWrite)
	inner()
	require.ErrorIs(t, Hit("a"), io.EOF)
	outer()
	require.NoError(t, Hit("a"))
}
