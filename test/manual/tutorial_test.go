//go:build unix

package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	tutorialName = "tutorial"
	// stepEnd is printed after each step, to divide the output of one shell among them.
	stepEnd = "\x1e"
)

// step matches a block of commands, and the block of their output if one follows.
var step = regexp.MustCompile("(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?")

// varying matches what differs from one run to the next.
var varying = regexp.MustCompile(strings.Join([]string{
	`\b[0-9a-f]{7,40}\b`,                        // a hash
	`\bL[0-9a-z]{11}\b`,                         // a lease's id
	`\b(ada|bob)-[0-9a-z]{6}\b`,                 // an agent's id
	`\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?Z?)?`, // a time
	`\b(\d+[ms])+ (ago|left) *`,                 // a duration, with the padding of its column
	`LODESTAR_PORT=\d+`,                         // a port, which follows from the repository's path
}, "|"))

// TestTutorial pastes the tutorial's sh blocks into one shell, as a reader would. Each must print what the text block
// after it shows, or nothing if there is none. UPDATE_GOLDEN=1 writes the real output into the page.
func TestTutorial(t *testing.T) {
	t.Parallel()
	tutorial := readPage(t, filepath.Join(projectDir, "docs", tutorialName+".md"))
	steps := step.FindAllStringSubmatch(tutorial.text, -1)
	require.NotEmpty(t, steps)
	outputs := paste(t, steps)
	refreshed := withOutputs(tutorial.text, outputs)
	if os.Getenv("UPDATE_GOLDEN") == "" {
		assert.Equal(t, masked(tutorial.text), masked(refreshed), "UPDATE_GOLDEN=1 refreshes the page; then reread its prose")
		return
	}
	if masked(tutorial.text) != masked(refreshed) {
		require.NoError(t, os.WriteFile(tutorial.path, []byte(refreshed), 0o666))
	}
}

func masked(text string) string { return varying.ReplaceAllString(text, "…") }

// paste runs the steps in an empty home directory, and returns what each printed. It also makes sure that the story
// reached its end, so that a refresh cannot write a broken run into the page.
func paste(t *testing.T, steps [][]string) []string {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	host, err := os.Hostname()
	require.NoError(t, err)

	script := `export HOME="$PWD" GIT_CONFIG_GLOBAL="$PWD/.gitconfig" LC_ALL=C.UTF-8 TZ=UTC
unset GIT_AUTHOR_NAME GIT_COMMITTER_NAME
git config --global user.name You
git config --global user.email you@example.com
`
	for _, commands := range steps {
		script += commands[1] + "printf " + quote(stepEnd) + "\n"
	}
	script += `test "$(git show main:greet.sh | sh)" = 'Hello, world!' && lodestar plan show greeter --require merged`
	out, err := shell(t, home, "-uc", script).CombinedOutput()
	require.NoError(t, err, "%s", out)

	shown := strings.NewReplacer(home, "/home/you", "You on "+host, "You on laptop").Replace(string(out))
	return strings.Split(shown, stepEnd)
}

// withOutputs returns the page with the given output after each step.
func withOutputs(text string, outputs []string) string {
	return step.ReplaceAllStringFunc(text, func(old string) string {
		blocks := "```sh\n" + step.FindStringSubmatch(old)[1] + "```\n"
		if outputs[0] != "" {
			blocks += "\n```text\n" + outputs[0] + "```\n"
		}
		outputs = outputs[1:]
		return blocks
	})
}
