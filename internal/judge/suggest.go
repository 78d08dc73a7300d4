package judge

import (
	"encoding/json"
	"io/fs"
	"strings"

	"lodestar/internal/settings"
)

// Suggest returns checks for the toolchain that a checkout shows.
func Suggest(checkout fs.FS) (checks []settings.Check) {
	read := func(name string) (string, bool) {
		data, err := fs.ReadFile(checkout, name)
		return string(data), err == nil
	}
	has := func(name string) bool { _, err := fs.Stat(checkout, name); return err == nil }
	var manifest struct{ Scripts struct{ Test string } }
	if text, ok := read("package.json"); ok {
		_ = json.Unmarshal([]byte(text), &manifest) // one that cannot be read has no test script
	}
	if strings.Contains(manifest.Scripts.Test, "no test specified") { // what npm init writes, which always fails
		manifest.Scripts.Test = ""
	}
	makefile, _ := read("Makefile")
	var tests, lint string
	switch {
	case has("go.mod"):
		tests, lint = "go test ./...", "go vet ./..."
	case has("Cargo.toml"):
		tests, lint = "cargo test", "cargo clippy"
	case manifest.Scripts.Test != "" && has("pnpm-lock.yaml"):
		tests = "pnpm test"
	case manifest.Scripts.Test != "" && has("yarn.lock"):
		tests = "yarn test"
	case manifest.Scripts.Test != "":
		tests = "npm test"
	case has("pyproject.toml"), has("pytest.ini"), has("setup.py"):
		tests = "python -m pytest"
	case has("pom.xml"):
		tests = "mvn -q test"
	case has("gradlew"):
		tests = "./gradlew test"
	case strings.Contains("\n"+makefile, "\ntest:"):
		tests = "make test"
	default:
		return nil
	}
	checks = []settings.Check{{Name: "tests", Run: tests}}
	if lint != "" {
		checks = append(checks, settings.Check{Name: "lint", Run: lint, Severity: settings.Advisory})
	}
	return checks
}
