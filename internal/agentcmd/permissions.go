package agentcmd

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"lodestar/internal/settings"
)

// Project is what a worker's permissions follow from. The text of a plan is no part of it.
type Project struct {
	// Files are the paths that the repository tracks.
	Files []string
	// Checks are the trusted check commands, and Allow the trusted commands of the setting worker.allow.
	Checks, Allow []string
}

// Permissions returns what a developer of the project would do in a worktree.
func (p Project) Permissions() Permissions {
	var programs []string
	for _, check := range p.Checks {
		programs = append(programs, programsOf(check)...)
	}
	programs = slices.DeleteFunc(programs, isFileCommand)
	programs = append(programs, p.Allow...)
	names := map[string]bool{}
	for _, file := range p.Files {
		names[path.Base(file)] = true
		names["*"+path.Ext(file)] = true
	}
	var commands, writable []string
	for _, tools := range toolchains() {
		if tools.usedBy(names, programs) {
			commands = append(commands, tools.commands...)
			writable = append(writable, tools.caches...)
		}
	}
	commands = slices.Concat(commands, programs, everydayCommands())
	writable = slices.DeleteFunc(writable, func(dir string) bool { return dir == "" })
	return Permissions{
		Commands:     distinct(slices.DeleteFunc(commands, isDenied)),
		FileCommands: fileCommands(),
		Denied:       deniedCommands(),
		Writable:     distinct(writable),
	}
}

// For returns the permissions as they hold for a host. The built-in worker gets no file commands, which would get
// around the rules that keep its own file tools in the worktree and away from the paths that the user denies.
func (p Permissions) For(host Host) Permissions {
	if _, isBuiltin := host.(builtin); isBuiltin {
		p.FileCommands = nil
	}
	return p
}

// everydayCommands open no file, or only the repository's.
func everydayCommands() []string {
	programs := strings.Fields("echo printf tr pwd true false which basename dirname sleep")
	return append(programs, subcommands("git", "ls-tree cat-file describe shortlog check-ignore mv rm restore")...)
}

// fileCommands work on any path. Those whose purpose is to run another command are left out.
func fileCommands() []string {
	programs := strings.Fields(`ls cat head tail wc grep rg find sort uniq cut sed awk diff cmp jq tee
		cd test file stat du realpath date mkdir rmdir touch cp mv rm chmod`)
	return append(programs, "git grep")
}

func isFileCommand(command string) bool { return slices.Contains(fileCommands(), path.Base(command)) }

// deniedCommands publish work, move what all worktrees share, or decide what is for the supervisor or a person.
func deniedCommands() []string {
	return slices.Concat(
		subcommands("git", "push pull stash merge rebase switch worktree update-ref"),
		subcommands("lodestar", "trust check sync run setup"),
		subcommands("lodestar config", "set import edit"),
		subcommands("lodestar task", "claim release done verify reject update"),
		subcommands("lodestar plan", "merge"),
		[]string{"npm publish", "pnpm publish", "yarn publish", "bun publish", "cargo publish", "uv publish"},
		[]string{"poetry publish", "mvn deploy"},
	)
}

func isDenied(command string) bool {
	covers := func(denied string) bool { return strings.HasPrefix(command+" ", denied+" ") }
	return slices.ContainsFunc(deniedCommands(), covers)
}

func subcommands(program, names string) []string {
	var commands []string
	for name := range strings.FieldsSeq(names) {
		commands = append(commands, program+" "+name)
	}
	return commands
}

// distinct returns the texts in their order, each once.
func distinct(texts []string) []string {
	var kept []string
	for _, text := range texts {
		if !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept
}

// programsOf returns the programs that a check runs. One that is not valid shell runs none.
func programsOf(check string) []string {
	file, err := syntax.NewParser().Parse(strings.NewReader(check), "")
	if err != nil {
		return nil
	}
	var programs []string
	syntax.Walk(file, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			return true
		}
		var words []string
		for _, arg := range call.Args {
			words = append(words, arg.Lit())
		}
		if program := programOf(words); settings.IsPlainCommand(program) {
			programs = append(programs, program)
		}
		return true
	})
	return programs
}

// programOf returns the words of a command that may be allowed with any arguments, or "" if there are none. A word
// that is quoted or expanded is given as empty.
func programOf(words []string) string {
	if len(words) == 0 {
		return ""
	}
	switch path.Base(words[0]) {
	case "sh", "bash", "dash", "zsh", "ksh", "fish", "pwsh", "git", "gh", "glab", "docker", "podman":
		// These can do anything, so only the script or the subcommand is allowed.
		if len(words) < 2 || words[1] == "" || strings.HasPrefix(words[1], "-") {
			return ""
		}
		return words[0] + " " + words[1]
	case "env", "time", "timeout", "nice", "nohup", "exec", "command", "xargs":
		// The program follows the assignments and numbers. After an option there is no telling which word it is.
		rest := words[1:]
		for len(rest) > 0 && (strings.Contains(rest[0], "=") || strings.IndexAny(rest[0], "0123456789") == 0) {
			rest = rest[1:]
		}
		return programOf(rest)
	case "lodestar", "sudo", "doas", "su", "ssh", "eval", "source", ".", "builtin", "trap", "set", "exit", "busybox":
		return ""
	}
	return words[0]
}

// CheckVariables picks from NAME=value pairs the names that checks may need: all but the host's own. A run has
// already taken the providers' keys out of its environment.
func CheckVariables(environ []string) []string {
	var names []string
	for _, pair := range environ {
		name, _, _ := strings.Cut(pair, "=")
		if name != "" && !strings.HasPrefix(name, "CODEX_") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
