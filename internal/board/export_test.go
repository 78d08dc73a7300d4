package board_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/board"
	"lodestar/internal/testutil/gittest"
)

func TestAnExportHoldsEachPostAndHandoffOnce(t *testing.T) {
	r := oneTask(t)
	for i := range 5 {
		r.do("msg", "send", "--to", "task:p/step-1", "--text", fmt.Sprint("Body of post ", i), "--agent", "ada")
		r.do("handoff", "put", "step-1", "--kind", "note", "--body", fmt.Sprint("Body of note ", i), "--agent", "ada")
	}
	page, err := board.Export(t.Context(), r.observe())
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(string(page), `"text":"Body of post 0"`))
	assert.Equal(t, 1, strings.Count(string(page), `"body":"Body of note 0"`))
}

func TestAnExportShowsATaskAsItWas(t *testing.T) {
	r := oneTask(t)
	var revisions []string
	for _, word := range []string{"one", "two", "three"} {
		r.do("msg", "send", "--to", "task:p/step-1", "--text", "Post "+word, "--agent", "ada")
		r.do("handoff", "put", "step-1", "--kind", "note", "--body", "Note "+word, "--agent", "ada")
		revisions = append(revisions, strings.TrimSpace(gittest.Git(t, r.dir, "rev-parse", "refs/lodestar/plans/p")))
	}
	p := open(t, r.export(), "")
	p.visit("plan=p&task=step-1&at=" + revisions[0])
	p.shows(".record .text", "Note one", "Post one")
	p.visit("plan=p&task=step-1&at=" + revisions[1])
	p.shows(".record .text", "Note two", "Note one", "Post one", "Post two")
}
