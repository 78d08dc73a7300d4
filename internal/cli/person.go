package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/term"

	"lodestar/internal/gitcmd"
	"lodestar/internal/process"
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
	cmd.Stdout, cmd.Stderr = a.err, a.err
	if a.interactive() {
		cmd.Stdin = a.in
	}
	if err := process.Prepare(cmd); err != nil {
		return err
	}
	return cmd.Run()
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// interactive reports whether a person is there to answer. Agents cannot.
func (a *app) interactive() bool { return !a.json && isTerminal(a.in) && isTerminal(a.err) }

// ask puts a question and returns the answer, which is empty if there was none.
func (a *app) ask(question string) string {
	answer, _ := a.askUnlessEnded(question)
	return answer
}

// askUnlessEnded is ask, and reports false if the input ended or the person interrupted it.
func (a *app) askUnlessEnded(question string) (answer string, answered bool) {
	_, _ = fmt.Fprint(a.err, question+" ")
	type reading struct {
		line  string
		whole bool
	}
	read := make(chan reading, 1)
	go func() {
		line, whole := readLine(a.in)
		read <- reading{line, whole}
	}()
	select {
	case r := <-read:
		return r.line, r.whole
	case <-a.interrupted:
		_, _ = fmt.Fprintln(a.err)
		return "", false
	}
}

// readLine reads one byte at a time, so that nothing after the line is taken from the input. whole is
// false if the input ended first.
func readLine(in io.Reader) (text string, whole bool) {
	var line []byte
	next := make([]byte, 1)
	for {
		n, _ := in.Read(next) // a failure ends the answer like the end of the input
		if n == 0 || next[0] == '\n' {
			return strings.TrimSpace(string(line)), n > 0
		}
		line = append(line, next[0])
	}
}

// askFor gets a missing argument from a person, and otherwise names it in an error.
func (a *app) askFor(f *field) error {
	if a.interactive() {
		if answer := a.ask(f.name + " (" + f.help + "):"); answer != "" {
			return f.Set(answer)
		}
	}
	switch {
	case f.arg:
		return fmt.Errorf("missing argument %s: %s", f.placeholder(), f.help)
	case f.text:
		return fmt.Errorf("missing --%s or --%s: %s", f.name, f.fileFlag(), f.help)
	}
	return fmt.Errorf("missing --%s: %s", f.name, f.help)
}
