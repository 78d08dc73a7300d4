package agentcmd

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCommand(t *testing.T) {
	command := Command{"/bin/work", "-x"}
	assert.Equal(t, "work", command.Name())
	assert.Equal(t, "/bin/work", command.Program())
	got, err := command.Launch(Job{Prompt: "do it"})
	require.NoError(t, err)
	assert.Equal(t, Launch{Argv: command, Stdin: "do it"}, got)

	const spent = `{"usage":{"input_tokens":3,"output_tokens":2,"cost_usd":0.5}}`
	reader := command.NewReader()
	assert.Equal(t, Report{Text: "one\n{\"usage\":7}\ntwo", Doing: "two", Usage: Usage{6, 4, 1}},
		follow(reader, "one", spent, `{"usage":7}`, "", spent, "two"))
	assert.Equal(t, Ending{Answer: "one\n{\"usage\":7}\n\ntwo\n"}, reader.End(0, ""))
}

func TestCommandLimit(t *testing.T) {
	for _, test := range []struct {
		stdout, stderr string
		exit           int
		limited        bool
	}{
		{"", "", ExitLimited, true},
		{"Usage limit reached\n", "", 1, true},
		{"", "working\nERROR: You’ve hit your usage limit.\n", 1, true},
		{"FAIL TestLogin: want status 200, got 429 rate limit exceeded", "", 1, false},
		{"", "Error: rate limit exceeded", 1, false},
		{"", "expected: usage limit reached", 1, false},
		{"Added the usage limit", "", 0, false},
		{"Added the usage limit", "", -1, false},
		{"Added the usage limit\nFAIL", "usage limit test\nFAIL", 1, false},
	} {
		reader := Command{"work"}.NewReader()
		follow(reader, strings.Split(test.stdout, "\n")...)
		assert.Equal(t, test.limited, reader.End(test.exit, test.stderr).Limited, "%+v", test)
	}
}

func TestCommandAnswerIsBounded(t *testing.T) {
	reader := Command{"work"}.NewReader()
	for _, line := range slices.Repeat([][]byte{[]byte(strings.Repeat("x", 1<<18-1))}, 8) {
		reader.Line(line)
	}
	assert.Equal(t, 5<<18, len(reader.End(0, "").Answer), "it stops at the first line past a handoff's limit")
}
