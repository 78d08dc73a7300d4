package agentcmd

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// toolchain is the programs with which one kind of project is built and tested.
type toolchain struct {
	// signs are the names of files that show its use, or *.EXT.
	signs    []string
	commands []string
	// caches are the directories that it writes to. One that cannot be located is empty.
	caches []string
}

// usedBy reports whether a project has one of the toolchain's files, or runs its first program.
func (t toolchain) usedBy(names map[string]bool, commands []string) bool {
	runs := func(command string) bool { return strings.HasPrefix(command+" ", t.commands[0]+" ") }
	shows := func(sign string) bool { return names[sign] }
	return slices.ContainsFunc(t.signs, shows) || slices.ContainsFunc(commands, runs)
}

func toolchains() []toolchain {
	// Where these are unknown they are empty, and so is every directory in them.
	home, _ := os.UserHomeDir()
	cache, _ := os.UserCacheDir()
	firstGoPath, _, _ := strings.Cut(os.Getenv("GOPATH"), string(filepath.ListSeparator))
	goPath := cmp.Or(firstGoPath, inside(home, "go"))
	cargo := directory("CARGO_HOME", home, ".cargo")
	data := directory("XDG_DATA_HOME", home, ".local/share")
	words := strings.Fields
	return []toolchain{
		{words("go.mod go.work"), words("go gofmt goimports golangci-lint staticcheck"), []string{
			directory("GOCACHE", cache, "go-build"), directory("GOMODCACHE", goPath, "pkg/mod"),
			inside(goPath, "pkg/sumdb"), directory("GOLANGCI_LINT_CACHE", cache, "golangci-lint"),
		}},
		{words("package.json"), words("npm npx node tsc"), []string{directory("npm_config_cache", home, ".npm")}},
		{words("pnpm-lock.yaml"), words("pnpm"), []string{inside(data, "pnpm/store"), inside(cache, "pnpm")}},
		{words("yarn.lock"), words("yarn"), []string{
			directory("YARN_CACHE_FOLDER", cache, "yarn"), inside(home, ".yarn/berry"),
		}},
		{words("bun.lock bun.lockb"), words("bun bunx"), []string{inside(home, ".bun/install/cache")}},
		{words("deno.json deno.jsonc"), words("deno"), []string{directory("DENO_DIR", cache, "deno")}},
		{words("Cargo.toml"), words("cargo rustc rustfmt"), []string{
			inside(cargo, "registry"), inside(cargo, "git"), directory("CARGO_TARGET_DIR", "", ""),
		}},
		{
			words("pyproject.toml setup.py setup.cfg requirements.txt tox.ini pytest.ini Pipfile"),
			words("python3 python pytest pip pip3 ruff mypy black flake8 tox .venv/bin/python .venv/bin/pytest"),
			[]string{directory("PIP_CACHE_DIR", cache, "pip")},
		},
		{words("uv.lock"), words("uv"), []string{directory("UV_CACHE_DIR", cache, "uv")}},
		{words("poetry.lock"), words("poetry"), []string{directory("POETRY_CACHE_DIR", cache, "pypoetry")}},
		{words("Makefile makefile GNUmakefile"), words("make"), nil},
		{words("justfile Justfile"), words("just"), nil},
		{words("CMakeLists.txt"), words("cmake ctest make ninja cc c++ gcc g++ clang clang++"), nil},
		{words("pom.xml"), words("mvn ./mvnw java javac"), []string{
			inside(home, ".m2/repository"), inside(home, ".m2/wrapper"),
		}},
		{words("build.gradle build.gradle.kts"), words("gradle ./gradlew java javac"), []string{
			directory("GRADLE_USER_HOME", home, ".gradle"),
		}},
		{words("Gemfile"), words("bundle ruby rake rspec rubocop"), []string{inside(home, ".bundle/cache")}},
		{words("composer.json"), words("composer php vendor/bin/phpunit"), []string{inside(cache, "composer")}},
		{words("*.csproj *.fsproj *.sln"), words("dotnet"), []string{
			directory("NUGET_PACKAGES", home, ".nuget/packages"),
		}},
		{words("mix.exs"), words("mix elixir"), []string{inside(home, ".hex/packages")}},
		{words("Package.swift"), words("swift"), []string{inside(cache, "org.swift.swiftpm")}},
	}
}

// directory returns the absolute path that a variable holds, or else the usual place.
func directory(variable, parent, name string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	return inside(parent, name)
}

func inside(parent, name string) string {
	if !filepath.IsAbs(parent) {
		return ""
	}
	return filepath.Join(parent, name)
}
