//go:build unix

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/runner"
)

func TestRunWaitsForTheAnswerToAWorkersQuestion(t *testing.T) {
	p := newProject(t, "a")
	const asks = `if first; then echo begun >a; lodestar task ask $T --text 'Which database?' --option SQLite; exit 1; fi`
	s := p.start(asks).ends(runner.NeedsPerson)
	assert.Len(t, s.all(runner.Started, "a"), 1)
	assert.Empty(t, s.all(runner.Retry, "a"))
	assert.Contains(t, s.await(runner.Waiting, "a").Text, "Which database? (1) SQLite")

	p.do("task", "answer", "p/a", "--text", "The small one")
	p.finishes(asks)
	assert.Contains(t, p.note("a.1"), "Answer: The small one")
	assert.Equal(t, "begun", p.landed("a"))
}

func TestRunTakesAQuestionFromAFlowsStage(t *testing.T) {
	p := newProject(t, "a")
	s := p.start(`lodestar task ask $T --text 'Which database?'`, "--flow", "implement").ends(runner.NeedsPerson)
	assert.Empty(t, s.all(runner.Retry, "a"))
	assert.Equal(t, "Which database?", p.task("a").Reason)
}

func TestRunTellsAHostItsRulesAndTakesItsLastWordsAsAQuestion(t *testing.T) {
	p := newProject(t, "a"+twoItems)
	p.write("claude", "#!/bin/sh\n"+workerPreamble+`printf '%s\n' "$@" >"$NOTES/arguments"
		echo '{"type":"result","subtype":"success","result":"Which database?"}'`)
	p.start("", "--host", "claude").ends(runner.NeedsPerson)
	for _, told := range []string{p.note("a.1"), p.note("arguments")} {
		assert.Contains(t, told, "Nobody is watching")
		assert.Regexp(t, "ALLOWED COMMANDS\n.*git diff.*lodestar task ask", told)
	}
	p.do("task", "answer", "p/a", "--text", "The small one")
	p.finishes("echo work >a; lodestar task tick $T --all")
	assert.Regexp(t, "Which database\\?\n\nAnswer: The small one", p.note("a.1"))
}
