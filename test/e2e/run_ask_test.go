//go:build unix

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/runner"
)

func TestRunWaitsForTheAnswerToAWorkersQuestion(t *testing.T) {
	p := newProject(t, "a")
	const asks = `if first; then echo begun >a; lodestar task ask $T --text 'Which database?' --option SQLite; fi`
	s := p.start(asks).ends(runner.NeedsPerson)
	assert.Len(t, s.all(runner.Started, "a"), 1)
	assert.Contains(t, s.await(runner.Waiting, "a").Text, "Which database? (1) SQLite")

	p.do("task", "answer", "p/a", "--text", "The small one")
	p.finishes(asks)
	assert.Contains(t, p.note("a.1"), "Answer: The small one")
	assert.Equal(t, "begun", p.landed("a"))
}
