package cli

import (
	"fmt"
	"os"
	"reflect"
	"strconv"
	"strings"

	"golang.org/x/term"
)

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// interactive reports whether a person is there to answer. Agents cannot.
func (a *app) interactive() bool { return !a.json && isTerminal(a.in) && isTerminal(a.err) }

// ask puts a question and returns the answer, which is empty if there was none.
func (a *app) ask(question string) string {
	_, _ = fmt.Fprint(a.err, question+" ")
	answer := make(chan string, 1)
	go func() {
		var line []byte
		for next := make([]byte, 1); ; line = append(line, next[0]) {
			if n, _ := a.in.Read(next); n == 0 || next[0] == '\n' {
				answer <- strings.TrimSpace(string(line))
				return
			}
		}
	}()
	select {
	case line := <-answer:
		return line
	case <-a.interrupted:
		_, _ = fmt.Fprintln(a.err)
		return ""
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

func parseInto(target reflect.Value, text string) error {
	switch target.Kind() {
	case reflect.Bool:
		on, err := strconv.ParseBool(text)
		if target.SetBool(on); err != nil {
			return fmt.Errorf("%q is neither true nor false", text)
		}
	case reflect.Int:
		n, err := strconv.ParseInt(text, 10, 32)
		if target.SetInt(n); err != nil {
			return fmt.Errorf("%q is not a whole number", text)
		}
	case reflect.Float64:
		n, err := strconv.ParseFloat(text, 64)
		if target.SetFloat(n); err != nil {
			return fmt.Errorf("%q is not a number", text)
		}
	default:
		target.SetString(text)
	}
	return nil
}
