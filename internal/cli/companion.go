package cli

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lodestar/internal/companion"
	"lodestar/internal/ops"
	"lodestar/internal/process"
)

// companionCommand returns the process for a command line that names a companion, or nil. A command of our own always
// wins. Of the flags before the name, -C and --agent become the directory and LODESTAR_AGENT, and the others are
// passed on.
func (a *app) companionCommand(root *cobra.Command) *exec.Cmd {
	if cmd, _, _ := root.Find(a.args); cmd != root {
		return nil
	}
	leading := &app{}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetInterspersed(false)
	flags.Usage = func() {}
	leading.addFlags(flags)
	if flags.Parse(a.args) != nil || flags.NArg() == 0 {
		return nil
	}
	name, args := flags.Arg(0), flags.Args()[1:]
	if name == "help" && len(args) == 1 && !isOwn(root, args[0]) {
		name, args = args[0], []string{"--help"}
	}
	path, ok := companion.Find(name)
	if !ok || isOwn(root, name) {
		return nil
	}
	flags.Visit(func(flag *pflag.Flag) {
		if flag.Value.Type() == "bool" && flag.Value.String() == "true" {
			args = slices.Insert(args, 0, "--"+flag.Name)
		}
	})
	cmd := exec.Command(path, args...)
	cmd.Dir = leading.dir()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = a.in, a.out, a.err
	cmd.Env = cmd.Environ()
	if leading.agent != "" {
		const prefix = "LODESTAR_AGENT="
		cmd.Env = slices.DeleteFunc(cmd.Env, func(pair string) bool { return strings.HasPrefix(pair, prefix) })
		cmd.Env = append(cmd.Env, prefix+leading.agent)
	}
	a.json = leading.json
	return cmd
}

// isOwn reports whether lodestar has such a command, counting those that cobra adds as it runs.
func isOwn(root *cobra.Command, name string) bool {
	cmd, _, _ := root.Find([]string{name})
	return cmd != root || name == "help" || name == "completion" || strings.HasPrefix(name, "__")
}

// runCompanion hands the run over to cmd.
func (a *app) runCompanion(cmd *exec.Cmd) {
	refuse := func(code ops.Code, err error) {
		show(a, ops.Refusal[struct{}](ops.Refuse(code, "cannot start %s: %v", cmd.Path, err)), nil)
	}
	if cmd.Dir != "" {
		if _, err := os.Stat(cmd.Dir); err != nil {
			refuse(ops.InvalidInput, err)
			return
		}
	}
	exit, err := process.Become(cmd)
	if err != nil {
		refuse(ops.LaunchFailed, err)
		return
	}
	a.exit = exit
}

// companionHelp is the part of the program's help that lists the companions.
func companionHelp(root *cobra.Command) string {
	names := slices.DeleteFunc(companion.Commands(), func(name string) bool { return isOwn(root, name) })
	if len(names) == 0 {
		return ""
	}
	return "\n\nFurther commands, each a program named lodestar-COMMAND: " + strings.Join(names, ", ") + "."
}
