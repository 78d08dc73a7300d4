package windows

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/windows"

	"lodestar/internal/testutil/gittest"
)

// gitRoot holds the stand-ins for Git for Windows. As after its installer, only the directory cmd is on PATH.
var gitRoot string

// TestMain runs the tests or, in a copy of the test binary, plays the program that the copy is named after.
func TestMain(m *testing.M) {
	self, err := os.Executable()
	must(err)
	switch strings.TrimSuffix(filepath.Base(self), ".exe") {
	case "git":
		playGit(self)
	case "sh", "node", "tool":
		report(self)
	case "parent":
		playParent()
	case "writer":
		playWriter()
	case "holder":
		playHolder()
	default:
		os.Exit(runTests(m))
	}
}

func runTests(m *testing.M) int {
	dir, err := os.MkdirTemp("", "lodestar")
	must(err)
	defer func() { _ = os.RemoveAll(dir) }()
	if os.Getenv("LODESTAR_EXE") == "" {
		program := filepath.Join(dir, "lodestar.exe")
		must(exec.Command("go", "build", "-trimpath", "-o", program, "lodestar/cmd/lodestar").Run())
		must(os.Setenv("LODESTAR_EXE", program))
	}
	gittest.Isolate()
	gitRoot = filepath.Join(dir, "Program Files", "Git")
	standIn(gitRoot, "usr", "bin", "sh.exe")
	must(os.Setenv("PATH", filepath.Dir(standIn(gitRoot, "cmd", "git.exe"))))
	return m.Run()
}

// standIn copies the test binary to a path, and returns that.
func standIn(elements ...string) string {
	path := filepath.Join(elements...)
	self, err := os.Executable()
	must(err)
	program, err := os.ReadFile(self)
	must(err)
	must(os.MkdirAll(filepath.Dir(path), 0o755))
	must(os.WriteFile(path, program, 0o755))
	return path
}

// playGit says where it is installed, and accepts a repository only if the environment calls it safe.
func playGit(self string) {
	switch {
	case os.Args[1] == "--exec-path":
		fmt.Println(filepath.ToSlash(filepath.Join(self, "..", "..", "mingw64", "libexec", "git-core")))
	case os.Args[1] == "rev-parse" && os.Getenv("STAND_IN_SAFE") != "":
		fmt.Println(".git")
	case os.Args[1] == "rev-parse":
		fmt.Fprintln(os.Stderr, "fatal: detected dubious ownership in repository")
		os.Exit(128)
	default:
		fmt.Fprintln(os.Stderr, "fatal: the stand-in for git cannot", os.Args[1:])
		os.Exit(128)
	}
}

// started is how a stand-in was started.
type started struct {
	Program, CommandLine, Path string
	Args                       []string
}

func report(self string) {
	must(json.NewEncoder(os.Stdout).Encode(started{
		Program: self, CommandLine: windows.UTF16PtrToString(windows.GetCommandLine()), Path: os.Getenv("PATH"),
		Args: os.Args[1:],
	}))
}

func parseReport(t *testing.T, output string) (s started) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(output), &s), output)
	return s
}

// waitForInputToEnd says that a stand-in is ready, and keeps it running.
func waitForInputToEnd() {
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// emptyRepo makes the files that git init would.
func emptyRepo(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my repo")
	gittest.Write(t, dir, ".git/HEAD", "ref: refs/heads/main\n")
	gittest.Write(t, dir, ".git/config", "[core]\n\trepositoryformatversion = 0\n\tbare = false\n")
	for _, name := range []string{"objects/pack", "refs/heads"} {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, ".git", name), 0o755))
	}
	return dir
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
