package cache

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestKeepsWhatIsUsedWithinTheBound(t *testing.T) {
	c := New[int, int](10000)
	for i := range 1000 {
		c.Put(i, i, 1000-itemOverhead)
		_, ok := c.Get(0)
		require.True(t, ok)
		require.LessOrEqual(t, len(c.young)+len(c.old), 10)
	}
	c.Put(-1, 0, 10000)
	_, ok := c.Get(-1)
	require.False(t, ok)
}
