package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/windows"
)

// behindShim returns the program and first arguments that one of npm's .cmd shims would start, or nil for any other
// batch file. Starting them directly keeps cmd.exe out, which cannot pass on a line break or more than 8,191
// characters. An agent's instructions have both.
func behindShim(file string) []string {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil
	}
	// The last line starts a file below the shim's directory, by itself or with an interpreter and its options.
	lastLine := regexp.MustCompile(`(?:& "%_prog%" ([^"%\r\n]*)|\n)"%dp0%\\([^"%\r\n]+)" +%\*\s*$`)
	setting := regexp.MustCompile(`(?m)^@SET `)
	start := lastLine.FindStringSubmatch(string(content))
	if start == nil || !strings.Contains(string(content), "CALL :find_dp0") || setting.Match(content) {
		return nil
	}
	dir := filepath.Dir(file)
	options, target := strings.Fields(start[1]), filepath.Join(dir, start[2])
	if strings.HasPrefix(start[0], "\n") {
		return executable([]string{target})
	}
	// The shim prefers an interpreter beside it to the one on PATH.
	named := regexp.MustCompile(`SET "_prog=([^"%]+)"`).FindStringSubmatch(string(content))
	if named == nil {
		return nil
	}
	return executable([]string{filepath.Join(dir, named[1]+".exe"), named[1]}, append(options, target)...)
}

// executable returns the first of some programs that is an .exe file, followed by args, or nil if none is.
func executable(programs []string, args ...string) []string {
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil && strings.EqualFold(filepath.Ext(path), ".exe") {
			return append([]string{path}, args...)
		}
	}
	return nil
}

// useCmdExe makes a command run a batch file through cmd.exe, with each argument quoted so that it stays text. It
// refuses what no quoting protects: cmd.exe ends a command at a line break and expands variables inside quotes, and
// programs disagree on how to read a quote that is escaped for it.
func useCmdExe(cmd *exec.Cmd, file string) error {
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	var words []string
	for _, arg := range slices.Concat([]string{file}, cmd.Args[1:]) {
		if at := strings.IndexAny(arg, "\r\n\"%"); at >= 0 {
			return fmt.Errorf("%s is a batch file, and cmd.exe cannot safely pass it the character %q: "+
				"use the program that it starts instead", file, arg[at])
		}
		words = append(words, quoteForBatch(arg))
	}
	cmd.Path = filepath.Join(system, "cmd.exe")
	// /d skips the registry's AutoRun, /v:off leaves ! alone, and /s removes exactly the outer quotes.
	attributes(cmd).CmdLine = `cmd.exe /d /v:off /s /c "` + strings.Join(words, " ") + `"`
	return nil
}

// quoteForBatch quotes an argument for cmd.exe, and for the program to which a batch file hands it. A plain word stays
// bare, since batch files compare it so. Backslashes at the end are doubled, or the last would escape the quote.
func quoteForBatch(arg string) string {
	if regexp.MustCompile(`^[\w./:-]+$`).MatchString(arg) {
		return arg
	}
	backslashes := arg[len(strings.TrimRight(arg, `\`)):]
	return `"` + arg + backslashes + `"`
}
