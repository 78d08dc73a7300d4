package cli

import (
	"context"
	"os"
	"os/exec"
	"strings"

	"lodestar/internal/gitcmd"
)

// confirm shows a list and asks a question that defaults to no.
func (a *app) confirm(question string, lines []string) bool {
	p := newPrinter(a.err)
	for _, line := range lines {
		p.line("  %s", line)
	}
	_ = p.flush() // an unseen question gets no yes
	answer := strings.ToLower(a.ask(string(verbatim(question)) + " [y/N]"))
	return answer == "y" || answer == "yes"
}

// canEdit reports whether there is a terminal for an editor, or an editor that was chosen for this environment.
func (a *app) canEdit() bool {
	return a.interactive() || os.Getenv("GIT_EDITOR")+os.Getenv("VISUAL")+os.Getenv("EDITOR") != ""
}

// edit opens a file in the editor that git would use, the way git does.
func (a *app) edit(ctx context.Context, path string) error {
	editor, err := gitcmd.In(a.env().Dir).Line(ctx, "var", "GIT_EDITOR")
	if err != nil {
		return err
	}
	cmd := exec.Command("sh", "-c", editor+` "$@"`, editor, path)
	if cmd.Stdout, cmd.Stderr = a.err, a.err; a.interactive() {
		cmd.Stdin = a.in
	}
	return cmd.Run()
}
