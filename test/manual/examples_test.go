//go:build unix

package manual

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/apptest"
)

func TestMain(m *testing.M) { os.Exit(apptest.Main(m, "lodestar-worker", "lodestar-context")) }

// TestShellExamples runs all the commands in a page's sh and console blocks, in order, in one shell that stops at the
// first failure. testdata/manual/stage.sh makes the repository. PAGE.txtar beside it may set the scene: its comment runs
// first, and its sections are these, where START is how a command begins, and $ its end:
//
//	before: START   runs before each such command
//	after: START    runs after it, to check that it did what the page says
//	serves: START   the command does not end by itself, and must print what the section holds
//	skip: START     the command is not run, for the reason that the section gives
//	fill: TEXT      TEXT is a value that only a reader knows, and the shell word in the section takes its place
func TestShellExamples(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs(projectDir)
	require.NoError(t, err)
	models := httptest.NewServer(http.HandlerFunc(standInModel))
	t.Cleanup(models.Close)
	for _, page := range pages(t) {
		commands := page.commands()
		if len(commands) == 0 || page.name() == tutorialName {
			continue
		}
		t.Run(page.name(), func(t *testing.T) {
			t.Parallel()
			scene, err := txtar.ParseFile(filepath.Join(root, "testdata", "manual", page.name()+".txtar"))
			if errors.Is(err, fs.ErrNotExist) {
				scene, err = &txtar.Archive{}, nil
			}
			require.NoError(t, err)
			cmd := shell(t, t.TempDir(), "-euc", script(t, scene, commands))
			cmd.Env = append(cmd.Environ(), "PROJECT="+root, "MODELS="+models.URL)
			out, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s", out)
		})
	}
}

// shell prepares sh in dir, with a time limit.
func shell(t *testing.T, dir string, args ...string) *exec.Cmd {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", args...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	return cmd
}

// fixedPort matches a port that something else on this machine may have.
var fixedPort = regexp.MustCompile(`127\.0\.0\.1:\d+`)

func script(t *testing.T, scene *txtar.Archive, commands []string) string {
	t.Helper()
	unused := slices.Clone(scene.Files)
	section := func(kind, command string) (text string) {
		for _, file := range scene.Files {
			if start, ok := strings.CutPrefix(file.Name, kind+": "); ok && strings.HasPrefix(command+"$", start) {
				text += string(file.Data)
				unused = slices.DeleteFunc(unused, func(other txtar.File) bool { return other.Name == file.Name })
			}
		}
		return text
	}
	var lines strings.Builder
	fmt.Fprintf(&lines, ". \"$PROJECT/testdata/manual/stage.sh\"\n%s", scene.Comment)
	for _, command := range commands {
		if section("skip", command) != "" {
			continue
		}
		run := command
		for _, file := range scene.Files {
			if text, ok := strings.CutPrefix(file.Name, "fill: "); ok && strings.Contains(command, text) {
				run = strings.ReplaceAll(run, text, strings.TrimSpace(section("fill", text)))
			}
		}
		if prints := strings.TrimSpace(section("serves", command)); prints != "" {
			run = fmt.Sprintf("serve %s %s", quote(prints), fixedPort.ReplaceAllString(run, "127.0.0.1:0"))
		}
		fmt.Fprintf(&lines, "%sprintf '$ %%s\\n' %s\n%s\n%s", section("before", command), quote(command), run, section("after", command))
	}
	for _, file := range unused {
		t.Errorf("no command on the page fits the section %q", file.Name)
	}
	return lines.String()
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
