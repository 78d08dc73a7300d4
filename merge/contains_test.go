package merge_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
)

func TestContains(t *testing.T) {
	gittest.SkipIfShort(t)
	t.Parallel()
	const (
		moveOn  = "git commit --allow-empty -m Other; echo $$ >>other; git commit -am Other;"
		squash  = "git merge --squash work; git commit -m Squash;"
		mark    = "git tag brought;"
		rewrite = "echo rewritten >edited; git commit -am Rewrite;"
	)
	for name, c := range map[string]struct {
		script string
		want   bool
	}{
		"fast-forward":            {"git merge work;" + mark + rewrite, true},
		"merge":                   {moveOn + "git merge work -m Merge;" + mark + rewrite, true},
		"merge without a fork":    {"git merge --no-ff work -m Merge;" + mark + rewrite, true},
		"squash":                  {moveOn + squash + mark + moveOn + rewrite, true},
		"rebase":                  {moveOn + "git cherry-pick main..work;" + mark + rewrite, true},
		"squash that was pulled":  {"git switch -c forge;" + squash + mark + rewrite + "git switch main;" + moveOn + "git merge forge -m Pull", true},
		"not merged":              {moveOn, false},
		"conflicting":             {rewrite, false},
		"partly":                  {moveOn + "git cherry-pick work~", false},
		"reverted":                {squash + "git revert --no-edit HEAD", false},
		"more work after a merge": {squash + "git switch work; echo more >>edited; git commit -am More", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setUp(t)
			f.sh("git switch work; echo second >>edited; git commit -am Second; git switch main;" + c.script)
			commit, ok, err := f.repo.Contains(t.Context(), "work", "main")
			require.NoError(t, err)
			require.Equal(t, c.want, ok)
			require.Equal(t, f.git("for-each-ref", "--format=%(objectname)", "refs/tags/brought"), commit)
		})
	}
}
