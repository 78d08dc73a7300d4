package process

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"lodestar/internal/gitcmd"
)

// shell is an sh, and the directories of the tools that come with it, as a value for PATH.
type shell struct{ program, tools string }

// gitShell finds the sh with which Git for Windows runs hooks. Its installer puts only git on PATH, and that git may be
// a package manager's launcher, so git is asked where it is. The result is empty if git has no sh.
var gitShell = sync.OnceValue(func() shell {
	// The answer is like C:/Program Files/Git/mingw64/libexec/git-core.
	core, err := gitcmd.In("").Line(context.Background(), "--exec-path")
	if err != nil || !filepath.IsAbs(core) {
		return shell{}
	}
	native := filepath.Join(core, "..", "..", "bin")
	unix := filepath.Join(core, "..", "..", "..", "usr", "bin")
	program, err := exec.LookPath(filepath.Join(unix, "sh.exe"))
	if err != nil {
		return shell{}
	}
	return shell{program: program, tools: native + ";" + unix}
})

// useGitShell makes a command for sh run as git would run it, or else leaves it to the sh on PATH.
func useGitShell(cmd *exec.Cmd) error {
	sh := gitShell()
	if sh.program == "" && cmd.Err != nil {
		return fmt.Errorf("commands need the sh that comes with Git for Windows: %w", cmd.Err)
	}
	if sh.program == "" {
		return nil
	}
	cmd.Path, cmd.Err = sh.program, nil

	// Its tools come first, since Windows has a find and a sort of its own.
	path := sh.tools
	env := cmd.Environ()
	for _, pair := range env {
		if name, value, _ := strings.Cut(pair, "="); strings.EqualFold(name, "PATH") {
			path += ";" + value
		}
	}
	cmd.Env = append(env, "PATH="+path)

	// This sh splits its command line by the rules of MSYS2. Outside double quotes it would expand * and drop ', and
	// inside them it takes two backslashes for one.
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	line := "sh"
	for _, arg := range cmd.Args[1:] {
		line += ` "` + escape.Replace(arg) + `"`
	}
	attributes(cmd).CmdLine = line
	return nil
}
