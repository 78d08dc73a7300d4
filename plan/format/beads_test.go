package format_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/plan/format"
)

func TestBeadsFields(t *testing.T) {
	doc := read(t, sample(t, format.Beads))
	assert.Equal(t, "cs-1 cs-1/cs-1.1 cs-2<cs-1.1", graph(doc))
	assert.Equal(t, "ready verified ready", statuses(doc))
	assert.Equal(t, []string{"cs-3"}, doc.Skipped)
	child := doc.Tasks[1]
	assert.Equal(t, "In memory.\n\nFold accents.", child.Description)
	assert.Equal(t, []string{"Finds a table", "Is quick"}, child.Acceptance)
	assert.Equal(t, []string{"search", "task"}, child.Labels)
	assert.Zero(t, child.Priority)
}

// bead writes a record with links given as "type target".
func bead(id string, links ...string) string {
	for i, link := range links {
		kind, target, _ := strings.Cut(link, " ")
		links[i] = fmt.Sprintf(`{"issue_id":%q,"depends_on_id":%q,"type":%q}`, id, target, kind)
	}
	return fmt.Sprintf(`{"id":%q,"title":"x","dependencies":[%s]}`+"\n", id, strings.Join(links, ","))
}

func TestBeadsLinks(t *testing.T) {
	two := bead("a") + bead("b")
	runLinkCases(t, format.Beads, []linkCase{
		{"spellings", two + bead("c", "parent_child a", "blocked-by B") + bead("d", "Parent a"), "a b a/c<b a/d", ""},
		{"notes", two + bead("c", "relates-to a", "tracks gone"), "a b c", ""},
		{"unknown type", two + bead("c", "admires a"), "a b c", "3:unknown_value"},
		{"two parents", two + bead("c", "parent-child a", "parent-child b"), "a b a/c", "3:dropped_link"},
		{"blocked by its parent", two + bead("c", "blocks a", "parent-child a"), "a b a/c", "3:dropped_link"},
		{"dangling", `{"id":"a","status":"tombstone"}` + "\n" + bead("b", "blocks a", "parent-child z"), "b",
			"2:dropped_link 2:dropped_link"},
		{"ring of parents", bead("a", "parent b") + bead("b", "parent a"), "b/a a/b", "1:cycle 1:cycle"},
		{"commas and numbers", "{\"id\":1,\"title\":\"x\",},\n\n{\"id\":2,\"title\":\"y\",\"dependencies\":1,\"labels\":null}", "1 2<1", ""},
	})
}

func TestBeadsStatuses(t *testing.T) {
	var text string
	for i, fields := range []string{
		`"status":"deferred"`, `"status":"pinned"`, `"status":"hooked"`, `"status":"blocked"`,
		`"issue_type":"merge-request"`, `"ephemeral":true`, `"wisp":true,"status":"closed"`, `"status":"odd"`,
	} {
		text += fmt.Sprintf(`{"id":"a%d","title":"x",%s}`+"\n", i, fields)
	}
	doc := read(t, text)
	assert.Equal(t, "todo todo ready blocked todo todo verified ready", statuses(doc))
	assert.Equal(t, "5:not_work 8:unknown_value", findings(doc))
}

func TestInvalidIDsAreMapped(t *testing.T) {
	doc := read(t, bead("a b")+bead("c/d")+bead("e", "blocks a b", "parent c/d"))
	assert.Empty(t, doc.Diagnostics)
	assert.Equal(t, "a b", doc.Tasks[0].SourceID)
	assert.Equal(t, []string{doc.Tasks[0].ID}, doc.Tasks[2].DependsOn)
	assert.Equal(t, doc.Tasks[1].ID, doc.Tasks[2].Parent)
}
