package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/plan"
)

// numberedSteps reads steps written as "title", "title: content" or "title #anchor". A leading "*" marks progress.
func numberedSteps(list string) (tasks []plan.Task) {
	for text := range strings.SplitSeq(list, ", ") {
		t := plan.Task{ID: fmt.Sprint("step-", len(tasks)+1), Origin: "file"}
		if rest, verified := strings.CutPrefix(text, "*"); verified {
			text, t.Progress.Status = rest, plan.Verified
		}
		if rest, anchor, anchored := strings.Cut(text, " #"); anchored {
			text, t.ID, t.Anchored = rest, anchor, true
		}
		t.Title, t.Description, _ = strings.Cut(text, ": ")
		tasks = append(tasks, t)
	}
	return tasks
}

func TestProgressFollowsTheStep(t *testing.T) {
	t.Parallel()
	// In want, "2>3" pairs the second task with the third step, and "2?" is a doubt about the second task.
	for name, c := range map[string]struct{ stored, file, want string }{
		"inserted":               {"*A, *B, C", "A, N, B, C", "1>1 2>3 3>4"},
		"removed":                {"A, B, *C", "A, C", "1>1 3>2"},
		"reordered":              {"*A, B", "B, A", "2>1 1>2"},
		"anchor over title":      {"*A #x, B #y", "B #x, A #y", "1>1 2>2"},
		"renumbered anchors":     {"*A #step-1, B #step-2", "N #step-1, A #step-2, B #step-3", "1>2 2>3"},
		"retitled under anchor":  {"*A, B", "N #new, Z #step-1, B", "1>2 2>3"},
		"retitled, same content": {"*A: do it, B", "N, Z: do it, B", "1>2 2>3"},
		"longer title":           {"*Parse, B", "Parse the file, B", "1>1 2>2"},
		"replaced":               {"*Add login, B", "Add logout, B", "2>2 1?"},
		"replaced, no progress":  {"A, B", "Z, B", "1>1 2>2"},
		"boilerplate":            {"*A: do it, B: do it", "Z: do it, B: do it", "2>2 1?"},
		"retitled and inserted":  {"*A, B", "N, Z, B", "2>3 1?"},
		"twins by content":       {"*T: a, T: b", "T: c, T: a, T: b", "1>2 2>3"},
		"twins by place":         {"A, *T, B, T", "N, A, T, B, T", "1>2 2>3 3>4 4>5"},
		"a twin more":            {"A, *T", "A, T, T", "1>1 2?"},
		"a twin fewer":           {"*T, T", "T", "1?"},
		"untitled":               {"*Step 1: a", "Step 1: n, Step 2: a", "1>2"},
	} {
		matching := plan.Match(numberedSteps(c.stored), numberedSteps(c.file), func(t *plan.Task) bool {
			return t.Progress.Status == plan.Verified
		})
		var got []string
		for _, pair := range matching.Pairs {
			got = append(got, fmt.Sprintf("%d>%d", pair.Stored+1, pair.File+1))
		}
		for _, doubt := range matching.Doubts {
			got = append(got, fmt.Sprintf("%d?", doubt.Stored+1))
		}
		assert.Equal(t, c.want, strings.Join(got, " "), name)
	}
}
