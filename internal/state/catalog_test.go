package state

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOverListMatchesIDAndTip(t *testing.T) {
	known := overList{[]byte("a 11\na-b 22\ngone 33\nmoved 44\ntorn\nz 55\n")}
	var over []string
	for _, ref := range []PlanRef{{"a", "11"}, {"a-b", "22"}, {"copy", "33"}, {"moved", "99"}, {"torn", ""}, {"z", "55"}, {"zz", "55"}} {
		if known.has(ref) {
			over = append(over, ref.ID)
		}
	}
	require.Equal(t, []string{"a", "a-b", "z"}, over)
}
