package flow_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/flow"
	"lodestar/internal/prompt/guide"
	"lodestar/internal/textfile"
)

func TestEveryRoleOfABuiltInFlowHasAGuide(t *testing.T) {
	roles := []string{"person"}
	for _, role := range guide.Roles() {
		roles = append(roles, role.Name)
	}
	for _, name := range flow.Builtins() {
		d, err := flow.Parse(flow.Builtin(name))
		require.NoError(t, err, name)
		assert.Equal(t, name, d.Name)
		for _, stage := range d.Stages {
			assert.Contains(t, roles, stage.Role, name)
		}
	}
}

func TestABadStageIsRefusedWithItsLine(t *testing.T) {
	const file = "name: f\nstages:\n  - {name: a, role: r, prompt: p}\n  - {STAGE}\n  - {name: c, role: r, prompt: p}\n"
	const b = "name: b, role: r, prompt: p, "
	for stage, want := range map[string]string{
		"name: a, role: r, prompt: p":                        "an earlier stage has that name",
		"name: end, role: r, prompt: p":                      "kept for the end",
		"role: r, prompt: p":                                 "needs a name",
		"name: b, prompt: p":                                 "a role",
		"name: b, role: r r, prompt: p":                      `"r r"`,
		"name: b, role: r, prompt: '{{x}}'":                  "can name only",
		b + "promt: p":                                       `unknown key "promt"`,
		b + "next: {pass: d}":                                `no stage "d"`,
		b + "next: {Yes: c}":                                 "lower-case",
		b + "keeps: end":                                     `no stage "end"`,
		b + "keeps: c":                                       "does not come before it",
		b + "expects: a":                                     "needs a schema",
		b + "changes: true":                                  "needs a schema",
		b + "schema: s.json":                                 "written in place",
		b + "schema: {type: 7}":                              "not a JSON Schema",
		b + "tests: maybe":                                   "not one of pass, fail",
		b + "action: audit":                                  "not for a flow on a task",
		b + "reads: ['a b']":                                 "a kind of handoff",
		b + "checks: [{name: x}]":                            "needs exactly one of",
		b + "checks: [{name: x, run: a}, {name: x, run: b}]": "two checks",
	} {
		_, err := flow.Parse([]byte(strings.Replace(file, "STAGE", stage, 1)))
		var fault *textfile.Error
		require.ErrorAs(t, err, &fault, stage)
		assert.Equal(t, 4, fault.Line, stage)
		assert.Contains(t, fault.Message, want, stage)
	}
}

func TestEveryStageLiesOnAPathToTheEnd(t *testing.T) {
	const file = "name: f\nstages:\n  - {name: a, role: r, prompt: p, next: {NEXT}}\n  - {name: b, role: r, prompt: p, next: {pass: b}}\n"
	for next, want := range map[string]string{
		"pass: end":          `line 4: stage "b": no transition leads to it`,
		"pass: end, back: b": `line 4: stage "b": no transitions lead from it to the end`,
	} {
		_, err := flow.Parse([]byte(strings.Replace(file, "NEXT", next, 1)))
		assert.EqualError(t, err, want)
	}
	_, err := flow.Parse(nil)
	assert.ErrorContains(t, err, "at least one stage")
	_, err = flow.Parse([]byte("# Ours\nname: my flow\nstages: [{name: a, role: r, prompt: p}]\n"))
	assert.ErrorContains(t, err, "line 2: the flow's name")
}

func TestADefinitionSavedOnWindowsMeansTheSame(t *testing.T) {
	file := string(flow.Builtin("tdflow"))
	want, err := flow.Parse([]byte(file))
	require.NoError(t, err)
	got, err := flow.Parse([]byte("\ufeff" + strings.ReplaceAll(file, "\n", "\r\n")))
	require.NoError(t, err)
	assert.Equal(t, want, got)
}
