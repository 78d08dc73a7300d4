package windows

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/process"
	"lodestar/internal/shell"
	"lodestar/internal/testutil/gittest"
)

// shimStart and nodeShim have the form in which npm writes a package's commands.
const (
	shimStart = "@ECHO off\nGOTO start\n:find_dp0\nSET dp0=%~dp0\nEXIT /b\n:start\nSETLOCAL\nCALL :find_dp0\n"
	nodeShim  = shimStart + `
IF EXIST "%dp0%\node.exe" (
  SET "_prog=%dp0%\node.exe"
) ELSE (
  SET "_prog=node"
  SET PATHEXT=%PATHEXT:;.JS;=;%
)

endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%" --no-warnings "%dp0%\node_modules\a\cli.js" %*
`
)

// These texts mean something to cmd.exe, or to the splitting of a command line. Quotes protect only the first kind.
var (
	quotable   = []string{"plain", "", "a & echo b", "!PATH!", "a^b", "a|b", "<a>", "Bash(ls *)", `C:\dir\`, "né 日本"}
	unquotable = []string{"two\nlines", `say "hi" & echo more`, `{"a":"b\"c"}`, "%PATH%"}
)

func TestCommandsRunInTheShellThatComesWithGit(t *testing.T) {
	_, err := exec.LookPath("sh")
	require.ErrorIs(t, err, exec.ErrNotFound)
	found, err := process.LookPath("sh")
	require.NoError(t, err)

	result, err := shell.Run(t.Context(), shell.Command{Line: `ls *.go | grep "a\\b"`, Env: []string{`Path=C:\mine`}})
	require.NoError(t, err)
	sh := parseReport(t, result.Output)
	assert.Equal(t, filepath.Join(gitRoot, `usr\bin\sh.exe`), found)
	assert.Equal(t, found, sh.Program)
	assert.Equal(t, `sh "-c" "ls *.go | grep \"a\\\\b\""`, sh.CommandLine)
	assert.Equal(t, gitRoot+`\mingw64\bin;`+gitRoot+`\usr\bin;C:\mine`, sh.Path)
}

func TestNpmShimGetsAnyText(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "Ann & Bo (home)", "npm")
	writeBatch(t, dir, "agent.cmd", nodeShim)
	onPath := standIn(t.TempDir(), "node.exe")
	t.Setenv("PATH", dir+";"+filepath.Dir(onPath))
	args := slices.Concat(quotable, unquotable, []string{strings.Repeat("long ", 2000)})

	node := run(t, exec.Command("agent", args...))
	assert.Equal(t, onPath, node.Program)
	assert.Equal(t, append([]string{"--no-warnings", dir + `\node_modules\a\cli.js`}, args...), node.Args)

	beside := standIn(dir, "node.exe")
	assert.Equal(t, beside, run(t, exec.Command("agent")).Program)

	native := standIn(dir, "node_modules", "b", "tool.exe")
	writeBatch(t, dir, "native.cmd", shimStart+`"%dp0%\node_modules\b\tool.exe"   %*`+"\n")
	tool := run(t, exec.Command("native", args...))
	assert.Equal(t, native, tool.Program)
	assert.Equal(t, args, tool.Args)
}

func TestOtherBatchFileGetsTextAsText(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my tools")
	standIn(dir, "tool.exe")
	writeBatch(t, dir, "wrap.bat", `@"%~dp0tool.exe" %*`+"\n")
	cmd := exec.Command(`.\wrap`, quotable...)
	cmd.Dir = dir
	assert.Equal(t, quotable, run(t, cmd).Args)

	for _, text := range unquotable {
		_, err := process.Start(exec.Command(filepath.Join(dir, "wrap.bat"), text), false)
		assert.ErrorContains(t, err, "cannot safely pass")
	}
}

func TestKillingAGroupEndsDescendants(t *testing.T) {
	cmd := exec.Command(standIn(t.TempDir(), "parent.exe"))
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	group, err := process.Start(cmd, false)
	require.NoError(t, err)
	defer group.Kill()
	_, err = io.WriteString(input, "go\n")
	require.NoError(t, err)
	lines := bufio.NewScanner(output)
	require.True(t, lines.Scan())

	group.Kill()
	assert.False(t, lines.Scan(), "the child lived on and wrote %q", lines.Text())
	assert.Error(t, cmd.Wait())
}

// playParent starts a child that shares its output, and that writes a second line unless it is ended first.
func playParent() {
	if len(os.Args) > 1 {
		_, _ = io.WriteString(os.Stdout, "started\n")
		time.Sleep(20 * time.Second)
		_, _ = io.WriteString(os.Stdout, "survived\n")
		return
	}
	bufio.NewScanner(os.Stdin).Scan()
	child := exec.Command(os.Args[0], "child")
	child.Stdout = os.Stdout
	must(child.Run())
}

func writeBatch(t *testing.T, dir, name, content string) {
	t.Helper()
	gittest.Write(t, dir, name, strings.ReplaceAll(content, "\n", "\r\n"))
}

// run starts a command as a worker is started, and returns what the stand-in behind it reports.
func run(t *testing.T, cmd *exec.Cmd) started {
	t.Helper()
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	group, err := process.Start(cmd, false)
	require.NoError(t, err)
	defer group.Kill()
	require.NoError(t, cmd.Wait(), "%q: %s", cmd.Args, &output)
	return parseReport(t, output.String())
}
