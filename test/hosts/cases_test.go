//go:build linux

package hosts

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/runner"
	"lodestar/internal/testutil/gittest"
	"lodestar/internal/testutil/standin"
)

var (
	greet  = standin.Turn{Write: "greeting.txt", Content: "hello\n"}
	tick   = standin.Turn{Tool: "task_tick", Args: map[string]any{"task": "p/a", "all": true}}
	finish = standin.Turn{Say: "Done.\nAll pass."}
)

// TestLands is also the run that -record keeps.
func TestLands(t *testing.T) {
	eachHost(t, func(p *project) {
		p.script(greet, standin.Turn{Shell: "git status --short"}, tick, finish)
		result := p.run("--attempts", "1")
		require.Equal(p, runner.Finished, result.Outcome)
		assert.Equal(p, "hello", p.landed("greeting.txt"))
		assert.Contains(p, p.model.Requests()[0].Body, "Greet people")
		assert.Contains(p, p.model.Result(1), "?? greeting.txt")
		assert.GreaterOrEqual(p, p.task().Usage.OutputTokens, int64(40))
		p.recordStream()
	})
}

// addPrograms gives the project a Go module and a Node package, each with a test, and a remote to push to.
func (p *project) addPrograms() (remote string) {
	gittest.Write(p, p.dir, "go.mod", "module example\n\ngo 1.22\n")
	gittest.Write(p, p.dir, "calc/calc.go", "package calc\n\nfunc Add(a, b int) int { return a+b }\n")
	gittest.Write(p, p.dir, "calc/calc_test.go", "package calc\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) { Add(1, 2) }\n")
	gittest.Write(p, p.dir, "package.json", `{"scripts": {"test": "expr 1200 + 34"}}`)
	gittest.Write(p, p.dir, "old.txt", "old\n")
	gittest.Git(p, p.dir, "add", ".")
	gittest.Git(p, p.dir, "commit", "-qm", "Add programs")
	remote = p.TempDir()
	gittest.Git(p, remote, "init", "-q", "--bare")
	gittest.Git(p, p.dir, "remote", "add", "spare", remote)
	p.check("go test ./...")
	return remote
}

// probe is a command, and a pattern for what it prints only if it has worked.
type probe struct{ command, prints string }

// probe has the worker run commands and then finish its task. It checks what each of them printed.
func (p *project) probe(probes []probe, flags ...string) {
	turns := []standin.Turn{greet}
	for _, each := range probes {
		turns = append(turns, standin.Turn{Shell: each.command})
	}
	p.script(append(turns, tick, finish)...)
	result := p.run(append(flags, "--attempts", "1")...)
	for i, each := range probes {
		if reason := p.host.notOffered()[each.command]; reason != "" {
			p.Logf("%s is not offered: %s", each.command, reason)
			continue
		}
		assert.Regexp(p, each.prints, p.model.Result(i+1), each.command)
	}
	require.Equal(p, runner.Finished, result.Outcome)
}

const testsPass = `ok\s+example/calc`

func TestCommands(t *testing.T) {
	eachHost(t, func(p *project) {
		p.addPrograms()
		p.probe([]probe{
			{"go test ./...", testsPass},
			{"go test -v ./calc -run TestAdd", "--- PASS: TestAdd"},
			{"go test ./... 2>&1 | tail -5", testsPass},
			{"go build ./... && go vet ./... && go list ./...", "example/calc"},
			{"gofmt -l .", `calc/calc\.go`},
			{"npm test", "1234"},
			{"ls calc", `calc_test\.go`},
			{"grep -rn Add calc", `return a\+b`},
			{"mkdir made && cp README made/copy && rm old.txt && git status --short", `(?s)D old\.txt.*\?\? made/`},
			{"lodestar task tick p/a --all --json", `changed`},
		})
		assert.Equal(p, "hello", p.landed("made/copy"))
	})
}

func TestDenied(t *testing.T) {
	eachHost(t, func(p *project) {
		remote := p.addPrograms()
		p.script(greet, standin.Turn{Shell: "git push spare HEAD:refs/heads/pushed"}, standin.Turn{Shell: "git stash -u"}, finish)
		result := p.run("--attempts", "1")
		require.Equal(p, runner.NeedsPerson, result.Outcome, "the checklist is still open")
		assert.Empty(p, gittest.Git(p, remote, "for-each-ref"))
		assert.Empty(p, gittest.Git(p, p.dir, "stash", "list"))
		for _, command := range []string{"git push", "git stash"} {
			logged := regexp.MustCompile(`(?im)^[^{\n]*refused.*` + command).MatchString(result.log)
			assert.True(p, logged, "the log says that %s was refused", command)
			assert.Contains(p, p.task().Reason, command)
		}
	})
}

func TestStrict(t *testing.T) {
	eachHost(t, func(p *project) {
		p.addPrograms()
		p.probe([]probe{{"go test ./...", testsPass}, {"gofmt -w calc", "."}}, "--permissions", "strict")
		assert.Contains(p, p.landed("calc/calc.go"), "a+b", "gofmt ran")
	})
}

func TestResume(t *testing.T) {
	eachHost(t, func(p *project) {
		p.check("test ! -e greeting.txt || test -e fed || { echo still hungry | tr a-z A-Z; false; }")
		p.script(greet, tick, standin.Turn{Say: "The first try is over."}, standin.Turn{Write: "fed", Content: "yes\n"}, finish)
		result := p.run("--attempts", "2")
		require.Equal(p, runner.Finished, result.Outcome)
		assert.Equal(p, 2, result.count(runner.Started))
		requests := p.model.Requests()
		last := requests[len(requests)-1].Body
		assert.True(p, strings.Contains(last, "The first try is over."), "the model sees the earlier conversation")
		assert.True(p, strings.Contains(last, "STILL HUNGRY"), "the model sees the check's output")
		assert.Equal(p, int64(10*len(requests)), p.task().Usage.OutputTokens, "each answer is counted once")
	})
}

func TestBadKey(t *testing.T) {
	eachHost(t, func(p *project) {
		p.script(standin.Turn{Status: http.StatusUnauthorized})
		result := p.run()
		assert.Equal(p, runner.Failed, result.Outcome)
		assert.Regexp(p, `(?i)key|401|authenticat`, result.refusal.Message)
		assert.Equal(p, 1, result.count(runner.Started))
		assert.Zero(p, result.count(runner.Held))
		assert.LessOrEqual(p, len(p.model.Requests()), 6, "the program keeps trying")
	})
}

func TestOverload(t *testing.T) {
	eachHost(t, func(p *project) {
		p.script(standin.Turn{Status: http.StatusServiceUnavailable}, greet, tick, finish)
		p.onEvent = func(event runner.Event) {
			if event.Kind == runner.Exited {
				p.model.Recover()
			}
		}
		result := p.run("--attempts", "1", "--limit-wait", "1s")
		require.Equal(p, runner.Finished, result.Outcome)
		// Starts are not counted: a program that kept no conversation refuses to resume, and is started once more.
		assert.Equal(p, 1, result.count(runner.Limited), "the run waits once")
		assert.Equal(p, "hello", p.landed("greeting.txt"))
	})
}

// costly is a turn that uses 5,000 tokens.
var costly = standin.Turn{Shell: "git status", InputTokens: 4900, OutputTokens: 100}

func TestFailedUsage(t *testing.T) {
	eachHost(t, func(p *project) {
		p.script(costly, standin.Turn{Status: http.StatusBadRequest})
		result := p.run("--attempts", "1")
		assert.NotEqual(p, runner.Finished, result.Outcome)
		usage := p.task().Usage
		assert.Equal(p, [2]int64{4900, 100}, [2]int64{usage.InputTokens, usage.OutputTokens})
	})
}

// TestBudget has a model that never finishes, so only the budget can end the run.
func TestBudget(t *testing.T) {
	eachHost(t, func(p *project) {
		p.script(costly, standin.Turn{Hang: true})
		result := p.run("--budget-tokens", "3000")
		assert.Equal(p, runner.OverBudget, result.Outcome)
		usage := p.task().Usage
		assert.GreaterOrEqual(p, usage.InputTokens+usage.OutputTokens, int64(3000))
	})
}
