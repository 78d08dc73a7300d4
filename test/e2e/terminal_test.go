//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/term"
)

const widePlan = `## Sign in
#### Step 1: Hash the passwords with a function that is slow on purpose, and keep the old hashes readable
- [ ] Choose the parameters so that one hash takes about a tenth of a second on the smallest server that is in use
#### Step 2: 日本語のタイトルはとても長いので狭い端末では途中で切られることになります
**Depends on:** #step-1
#### Step 3: Choose a vendor
#### Step 4: Write down which hashes are in use, and since when
`

func TestViewsFitTheTerminal(t *testing.T) {
	t.Parallel()
	dir := watchedRepo(t, widePlan)
	doAll(t, dir, "task update step-3 --hold|Which vendor?")
	for _, columns := range []int{80, 200} {
		t.Run(fmt.Sprint(columns), func(t *testing.T) {
			// The lines as they were written, which the screen would have wrapped.
			lines := func(args ...string) (all []string) {
				s := inTerminal(t, dir, columns, 60, []string{"NO_COLOR=1"}, args...)
				require.Zero(t, s.exit())
				s.shows("auth")
				require.NotContains(t, s.output(), "\x1b")
				for line := range strings.Lines(s.output()) {
					line = strings.TrimRight(line, "\r\n")
					if !strings.Contains(line, dir[:len(dir)/2]) { // paths stay whole
						assert.LessOrEqual(t, term.Width(line), columns, line)
						all = append(all, line)
					}
				}
				return all
			}
			assert.Regexp(t, `(?s)implementing +░+ +0/4.*auth/step-3 +Which vendor\?.*auth/step-1 +ada +15m left`, strings.Join(lines("status"), "\n"))
			task := strings.Join(strings.Fields(strings.Join(lines("task", "show", "step-1"), " ")), " ")
			assert.Contains(t, task, "takes about a tenth of a second on the smallest server that is in use")

			notesAt := map[int]int{}
			shown := lines("plan", "show", "auth")
			assert.Contains(t, shown, "  step-4  ready    Write down which hashes are in use, and since when", "without a note, a title has the row")
			for _, line := range shown {
				for _, note := range []string{"15m left, ada", "waits for step-1", "Which vendor?"} {
					if before, _, found := strings.Cut(line, note); found {
						notesAt[term.Width(before)]++
					}
				}
				assert.False(t, columns == 200 && strings.Contains(line, "…"), line)
			}
			require.Len(t, notesAt, 1, "the notes are not in one column")
			for _, notes := range notesAt {
				assert.Equal(t, 3, notes)
			}
		})
	}
	coloured := inTerminal(t, dir, 80, 60, nil, "status")
	coloured.shows("Claimed")
	assert.Contains(t, coloured.output(), "\x1b[32m░")
}
