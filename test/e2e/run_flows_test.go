//go:build unix

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/runner"
	"lodestar/plan"
)

func TestRunGivesEachStageItsWorker(t *testing.T) {
	p := newProject(t, "a")
	reviewer := workerPreamble + `if first; then echo '{"verdict":"revise","summary":"Say it twice"}'; else echo '{"verdict":"approve","summary":"Good"}'; fi`
	s := p.finishes(`case $LODESTAR_ROLE in
		architect) first plan && echo nonsense || echo '{"approach":"Write a","files":["a"]}';;
		coder) echo work >>a; echo '{"summary":"Wrote a"}';;
		committer) echo '{"message":"Write a twice"}';;
		*) exit 1;;
		esac`, "--flow", "implement", "--role", "reviewer="+reviewer)
	var stages []string
	for _, e := range s.all(runner.Started, "a") {
		stages = append(stages, e.Stage)
	}
	assert.Equal(t, []string{"architect", "architect", "code", "review", "code", "review", "commit"}, stages)
	assert.Contains(t, p.note("a.code"), "Say it twice")
	assert.Equal(t, "work\nwork", p.landed("a"))
	assert.Equal(t, "Write a twice", p.git("log", "-1", "--format=%s", p.plan().Branch))
}

const askingFlow = `name: asking
about: Write, and ask a person
stages:
  - {name: write, role: writer, prompt: Write it., next: {ready: approve}}
  - {name: approve, role: owner, person: true, prompt: "Is it right?"}
`

func TestRunLeavesAPersonsStageToAPerson(t *testing.T) {
	p := newProject(t, "a")
	p.do("flow", "add", p.write("asking.yaml", askingFlow))
	// An empty answer and an unknown verdict are turned back like any other that does not fit.
	s := p.start(`first && exit; first again && { echo Verdict: perhaps; exit; }; echo work >a; echo Written; echo '**Verdict:** ready'`, "--flow", "asking")
	s.ends(runner.NeedsPerson)
	assert.Len(t, s.all(runner.Started, "a"), 3)
	assert.Equal(t, "lodestar flow prompt p/a", s.await(runner.Ended, "").Needs[0].Cmd)
	s = p.start("exit 1", "--flow", "asking", "--wait")
	s.await(runner.Waiting, "a")
	p.do("flow", "submit", "p/a", "--body", "Yes")
	assert.Empty(t, s.ends(runner.Finished).all(runner.Started, ""))
	assert.Equal(t, "work", p.landed("a"))
}

func TestRunHoldsATaskThatAFlowsWorkerKeepsGivingUp(t *testing.T) {
	p := newProject(t, "a")
	p.do("flow", "add", p.write("one.yaml", "{name: one, about: All at once, stages: [{name: all, role: coder, prompt: Do it., action: finish}]}"))
	s := p.start("lodestar task release a", "--flow", "one", "--attempts", "2").ends(runner.NeedsPerson)
	assert.Len(t, s.all(runner.Started, "a"), 2)
}

func TestRunAuditsTheCompletePlan(t *testing.T) {
	p := newProject(t, "a")
	s := p.start(`[ -z "$T" ] || { echo work >>a; exit; }; hang`, "--flow", "finish")
	s.await(runner.Output, "")
	p.do("plan", "pause", "p")
	s.ends(runner.Interrupted)
	p.finishes(`if [ -n "$T" ]; then echo more >>a
		elif first; then echo '{"verdict":"revise","summary":"Too short","tasks":["a"]}'
		else echo '{"verdict":"approve","summary":"Good"}'; fi`, "--flow", "finish", "--merge")
	assert.Contains(t, p.note("a.1"), "Too short")
	assert.NotEmpty(t, p.note("plan.integrate"))
	assert.Equal(t, "work\nmore", p.git("show", "main:a"))
}

// director answers the plan flow, and then does the tasks that ask for no specialist.
const director = `case $LODESTAR_STAGE in
clarify) touch stray; echo '{"verdict":"'${CLARIFIED:-pass}'","questions":["In which colour?"],"assumptions":[]}';;
author) printf '%s\n' '# A poster' '**Purpose:** A poster.' '### Step 1: Draw {#draw}' '**Role:** artist' '### Step 2: Print {#print}' '**Depends on:** #draw';;
critic) echo '{"verdict":"approve","summary":"Good"}';;
*) cp picture poster; echo Printed it;;
esac`

func goalFlags(more ...string) []string {
	return append([]string{"--goal", "Make a poster", "--role", "artist=echo a cat >picture; echo Drew a cat"}, more...)
}

func TestRunFromAGoal(t *testing.T) {
	p := newProject(t)
	s := p.finishes(director, goalFlags("--yes", "--merge")...)
	assert.Regexp(t, `(?s)Make a poster.*Role:.*artist`, p.note("plan.author"))
	assert.Regexp(t, `(?s)## draw.*Drew a cat.*## print.*Printed it`, s.await(runner.Ended, "").Report)
	assert.Equal(t, "a cat", p.git("show", "main:poster"))
	assert.Empty(t, p.git("status", "--porcelain"))
	assert.NotContains(t, p.git("worktree", "list"), "\n")
	p.do("handoff", "get", "--plan", "p", "--kind", "report")
}

func TestRunFromAGoalWaitsForAnswersAndApproval(t *testing.T) {
	p := newProject(t)
	s := p.start("CLARIFIED=ask\n"+director, goalFlags()...)
	assert.Contains(t, s.await(runner.Waiting, "").Text, "stage answer")
	s.events = nil
	p.do("flow", "submit", "--plan", "p", "--body", "In green")
	approval := s.await(runner.Waiting, "")
	assert.Contains(t, p.note("plan.author"), "In green")
	assert.Equal(t, plan.Validated, p.plan().State)
	inShell(t, p.dir, approval.Needs[0].Cmd)
	s.ends(runner.Finished)
	assert.Equal(t, "a cat", p.landed("poster"))
}

func TestRunFromAGoalThatIsAbandoned(t *testing.T) {
	p := newProject(t)
	s := p.start(director, goalFlags()...)
	s.await(runner.Waiting, "")
	p.do("plan", "abandon", "p")
	s.ends(runner.Interrupted)
}
