package cli

import (
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/shell"
)

func helpOf(t *testing.T, path string) string {
	t.Helper()
	var help strings.Builder
	args := strings.Fields(path + " --help")[1:]
	require.Zero(t, Run(t.Context(), args, nil, &help, &help), help.String())
	return help.String()
}

func TestEveryCommandIsInOneSectionOfTheHelp(t *testing.T) {
	for _, path := range []string{"lodestar", "lodestar task", "lodestar plan"} {
		words := strings.Fields(path)[1:]
		root := (&app{args: words}).root()
		root.InitDefaultHelpCmd()
		root.InitDefaultCompletionCmd()
		group, _, err := root.Find(words)
		require.NoError(t, err)
		help := helpOf(t, path)

		var commands, listed []string
		for _, cmd := range group.Commands() {
			if !cmd.Hidden {
				commands = append(commands, cmd.Name())
				assert.Contains(t, help, cmd.Short, path)
			}
		}
		for _, section := range helpSections(path) {
			listed = append(listed, section.commands...)
			assert.Contains(t, help, section.title+":\n  "+section.commands[0]+" ", path)
		}
		assert.ElementsMatch(t, commands, listed, path)
	}
}

func TestTheEverydayCommandsHaveExamples(t *testing.T) {
	for _, name := range []string{"run", "status", "review", "merge", "diff", "plan add", "task claim", "task done"} {
		assert.Contains(t, helpOf(t, "lodestar "+name), "\nExamples:\n  # ", name)
	}
}

func TestEveryExampleParses(t *testing.T) {
	all := planningExamples()
	maps.Copy(all, reviewingExamples())
	maps.Copy(all, workingExamples())
	maps.Copy(all, upkeepExamples())
	for path, shown := range all {
		for _, example := range shown {
			t.Run(example.Line, func(t *testing.T) {
				assert.Contains(t, helpOf(t, path), example.Line)
				assert.Contains(t, parseLine(t, example.Line), path, "the example is of another command")
			})
		}
	}
}

// parseLine does all that the program does with a command line before it runs it, and returns the command's path.
func parseLine(t *testing.T, line string) string {
	t.Helper()
	words, err := shell.Fields(line, nil)
	require.NoError(t, err)
	require.Equal(t, "lodestar", words[0])

	forms := map[*pflag.FlagSet]*form{}
	a := &app{args: words[1:], in: strings.NewReader("")}
	a.defined = func(f *form, _ reflect.Type) { forms[f.flags] = f }
	cmd, args, err := a.root().Find(a.args)
	require.NoError(t, err)
	require.NoError(t, cmd.ParseFlags(args))
	require.Contains(t, forms, cmd.Flags(), "the line names no command")
	require.NoError(t, forms[cmd.Flags()].fill(a, cmd.Flags().Args()))
	return cmd.CommandPath()
}
