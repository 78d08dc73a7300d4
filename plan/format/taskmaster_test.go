package format_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/plan/format"
)

func TestTaskMasterFields(t *testing.T) {
	doc := read(t, sample(t, format.TaskMaster))
	assert.Equal(t, "1 1/1.1 1/1.2<1.1 2<1.2", graph(doc))
	assert.Equal(t, "ready verified ready ready", statuses(doc))
	first := doc.Tasks[0]
	assert.Equal(t, "In memory.\n\nFold accents.", first.Description)
	assert.Equal(t, []string{"Search for one."}, first.Acceptance)
	assert.Equal(t, []string{"master"}, first.Labels)
	assert.Equal(t, first.Priority, doc.Tasks[1].Priority)
	assert.Less(t, first.Priority, doc.Tasks[3].Priority)
}

func TestTaskMasterVariations(t *testing.T) {
	runLinkCases(t, format.TaskMaster, []linkCase{
		{"decimal ids", `{"tasks":[{"id":"31","title":"x","subtasks":[{"id":31.1,"title":"x"},{"id":31.10,"title":"x","dependencies":[31.1]}]}]}`,
			"31 31/31.1 31/31.10<31.1", ""},
		{"loose JSON", "// mine\n" +
			`{"tasks":[{"id":1.0,"title":"a, ]",},{"id":2,"description":"x","dependencies":1,/* */},],}`, "1 2<1", ""},
		{"no such sibling", `{"tasks":[{"id":7,"title":"x"},{"id":8,"title":"x","subtasks":{"id":1,"title":"x","dependencies":[7]}}]}`,
			"7 8 8/8.1<7", "1:unknown_value"},
		{"duplicate key", `{"tasks":[{"id":1,"id":1,"title":"x",` + "\n" + `"title":"y"}]}`, "1", "2:duplicate_key"},
		{"only tag", `{"work":{"tasks":[{"id":1,"title":"x","priority":"critical","status":"review"}]}}`, "1", ""},
	})
}

func TestTaskMasterTags(t *testing.T) {
	const tags = `"a":{"tasks":[{"id":1,"title":"x","status":"cancelled"}]},"b":{"tasks":[]}`
	assert.Equal(t, "cancelled", statuses(readWith(t, "{"+tags+"}", format.Options{Tag: "A"})))
	assert.Equal(t, "1:ignored_tag 1:ignored_tag",
		findings(read(t, `{"master":{"tasks":[{"id":1,"title":"x"}]},`+tags+"}")))
	for tag, want := range map[string]string{"": "choose one of a, b with --tag",
		"c": `no tag "c"; its tags are a, b`} {
		_, err := format.Read([]byte("{"+tags+"}"), format.Options{Tag: tag})
		assert.ErrorContains(t, err, want)
	}
}
