// Command licenses copies the licences of everything that the programs link, for the archives to carry.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)`)

// linked is a package of another module.
type linked struct{ module, moduleDir, dir string }

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: licenses DIR")
		os.Exit(2)
	}
	if err := collect(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "licenses:", err)
		os.Exit(1)
	}
}

func collect(into string) error {
	packages, err := linkedPackages()
	if err != nil {
		return err
	}
	for pkg := range packages {
		found, err := copyLicences(pkg, into)
		if err != nil {
			return err
		}
		if !found {
			return fmt.Errorf("%s has no licence file in %s", pkg.module, pkg.moduleDir)
		}
	}
	root, err := goCommand(nil, "env", "GOROOT")
	if err != nil {
		return err
	}
	found, err := copyLicences(linked{module: "go", moduleDir: root, dir: root}, into)
	if err == nil && !found {
		// Some distributions move the file. The releases are built with Go's own download, which has it.
		fmt.Fprintln(os.Stderr, "licenses: Go's own licence is left out, because it is not in", root)
	}
	return err
}

// linkedPackages lists what any of the programs imports on any system.
func linkedPackages() (map[linked]bool, error) {
	const format = "{{if and .Module (not .Module.Main)}}{{.Module.Path}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
	packages := map[linked]bool{}
	for _, system := range []string{"linux", "darwin", "windows"} {
		out, err := goCommand([]string{"GOOS=" + system}, "list", "-deps", "-f", format, "./cmd/...")
		if err != nil {
			return nil, err
		}
		for line := range strings.SplitSeq(out, "\n") {
			if fields := strings.Split(line, "\t"); len(fields) == 3 {
				packages[linked{module: fields[0], moduleDir: fields[1], dir: fields[2]}] = true
			}
		}
	}
	return packages, nil
}

// copyLicences looks in the package's directory and in each one above it in the module, since code that a module
// took from elsewhere often has a licence of its own.
func copyLicences(pkg linked, into string) (found bool, err error) {
	for dir := pkg.dir; strings.HasPrefix(dir, pkg.moduleDir); dir = filepath.Dir(dir) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return false, err
		}
		for _, entry := range entries {
			name := entry.Name()
			if entry.IsDir() || !licenceName.MatchString(name) || filepath.Ext(name) == ".go" {
				continue
			}
			target := filepath.Join(into, pkg.module, strings.TrimPrefix(dir, pkg.moduleDir), name)
			if err := copyFile(filepath.Join(dir, name), target); err != nil {
				return false, err
			}
			found = true
		}
	}
	return found, nil
}

func copyFile(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, data, 0o644))
}

func goCommand(env []string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}
