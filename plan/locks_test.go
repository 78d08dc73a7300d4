package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lodestar/plan"
)

type lockCase struct {
	a, b string
	want bool
}

func TestCovers(t *testing.T) {
	for _, tc := range []lockCase{
		{"src", "src/a/b.go", true},
		{"./src/", "src/b.go", true},
		{"src/**/*.go", "src/a/b.go", true},
		{"app/[id].tsx", "app/[id].tsx", true},
		{"src", "srcs/b.go", false},
		{"src/*.go", "src/a/b.go", false},
	} {
		assert.Equal(t, tc.want, plan.Covers([]string{tc.a}, tc.b), tc)
	}
	assert.False(t, plan.ValidLock("src/[a"))
}

func TestOverlap(t *testing.T) {
	for _, tc := range []lockCase{
		{"src", "src/a/b.go", true},
		{"src/**", "**/*.go", true},
		{"src/a*.go", "src/*_test.go", true},
		{"{src/a,lib/b}/x.go", "lib/b/x.go", true},
		{".", "docs", true},
		{"src/**", "docs/**", false},
		{"src/*.go", "src/*.md", false},
		{"src/a.go", "src/b.go", false},
	} {
		assert.Equal(t, tc.want, plan.Overlap([]string{tc.a}, []string{tc.b}), tc)
		assert.Equal(t, tc.want, plan.Overlap([]string{tc.b}, []string{tc.a}), tc)
	}
}

func TestLocksThatCoverOneFileOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dirs := rapid.SliceOfN(rapid.SampledFrom([]string{"src", "lib", "ci"}), 0, 3).Draw(t, "directories")
		parts := append(slices.Clone(dirs), "main.go")
		lock := func() []string {
			var glob []string
			for _, part := range parts[:rapid.IntRange(1, len(parts)).Draw(t, "depth")] {
				glob = append(glob, rapid.SampledFrom([]string{part, "*", "**", part[:1] + "*", "*" + part[1:], "{x," + part + "}"}).Draw(t, "segment"))
			}
			locks := []string{strings.Join(glob, "/")}
			require.True(t, plan.Covers(locks, strings.Join(parts, "/")), locks)
			return locks
		}
		a, b := lock(), lock()
		require.True(t, plan.Overlap(a, b), "%v and %v", a, b)
	})
}

func TestSchedulePassesOverLocksInUse(t *testing.T) {
	a, b, c := &plan.Node{ID: "a", Locks: []string{"src/a.go"}}, &plan.Node{ID: "b"}, &plan.Node{ID: "c", Locks: []string{"docs"}}
	assert.Equal(t, []*plan.Node{b, c, a}, slices.Collect(plan.Schedule(slices.Values([]*plan.Node{a, b, c}), []string{"src"})))
}
