package reffile

import (
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/stretchr/testify/require"
)

func TestShortCutAcceptsOnlyValidNames(t *testing.T) {
	require.True(t, plain("refs/lodestar/plans/auth-2.1_b"))
	var extend func(name string, more int)
	extend = func(name string, more int) {
		if got, want := Valid(name), plumbing.ReferenceName(name).Validate() == nil; got != want {
			t.Fatalf("Valid(%q) is %v", name, got)
		}
		if more > 0 {
			for piece := range strings.SplitSeq("a,heads/,/,.,-,lock,@,{, ", ",") {
				extend(name+piece, more-1)
			}
		}
	}
	extend("refs/", 5)
}
