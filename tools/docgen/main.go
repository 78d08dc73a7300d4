// Command docgen writes the command reference, the man pages and the completions, from the types behind --help.
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"lodestar/internal/cli"
	"lodestar/internal/ops"
)

func main() {
	referenceFile := flag.String("reference", "", "write the command reference to `FILE`")
	shareDir := flag.String("share", "", "write man/ and completions/ in `DIR`")
	flag.Parse()
	var err error
	switch root := cli.Describe(); {
	case *referenceFile != "":
		err = write(*referenceFile, []byte(reference(root)))
	case *shareDir != "":
		manErr := writeManPages(filepath.Join(*shareDir, "man"), root)
		completionsErr := writeCompletions(filepath.Join(*shareDir, "completions"))
		err = errors.Join(manErr, completionsErr)
	default:
		err = errors.New("give -reference or -share")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "docgen:", err)
		os.Exit(1)
	}
}

func writeManPages(dir string, root cli.Description) error {
	for name, page := range manPages(root) {
		var packed bytes.Buffer
		zip := gzip.NewWriter(&packed)
		_, err := zip.Write([]byte(page))
		err = errors.Join(err, zip.Close(), write(filepath.Join(dir, name+".1.gz"), packed.Bytes()))
		if err != nil {
			return err
		}
	}
	return nil
}

func writeCompletions(dir string) error {
	fileNames := map[string]string{
		"bash": "lodestar.bash", "zsh": "_lodestar", "fish": "lodestar.fish", "powershell": "lodestar.ps1",
	}
	for shell, name := range fileNames {
		var script bytes.Buffer
		if exit := cli.Run(context.Background(), []string{"completion", shell}, nil, &script, os.Stderr); exit != 0 {
			return fmt.Errorf("lodestar completion %s exited with %d", shell, exit)
		}
		if err := write(filepath.Join(dir, name), script.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

func write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}

// exitMeanings says what each exit status means. Its length follows ops.ExitCodes.
func exitMeanings() (meanings [7]string, codes [7][]ops.Code) {
	return [...]string{
		"Done, or already so", "Unexpected failure", "Wrong usage or input", "No such thing", "Refused by a rule",
		"A check or a commit hook failed", "Cannot now",
	}, ops.ExitCodes()
}

// synopsis returns a command with its arguments and the flags that it cannot do without.
func synopsis(d cli.Description) string {
	line := d.Path
	for _, arg := range d.Args {
		line += " " + arg.Value
	}
	for _, flag := range d.Flags {
		if flag.Required {
			line += " " + spelling(flag)
		}
	}
	return line
}

// spelling returns a flag as it is typed: "-C, --directory DIR".
func spelling(flag cli.Parameter) string {
	text := "--" + flag.Name
	if flag.Short != "" {
		text = "-" + flag.Short + ", " + text
	}
	if flag.Value != "" {
		text += " " + flag.Value
	}
	return text
}
