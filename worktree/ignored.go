package worktree

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"lodestar/internal/gitcmd"
)

// These lists decide which ignored files look like source. A file that they pass over is deleted with its worktree.
const (
	sourceExtensions = `adoc asm astro bash bat bazel bzl c cc cfg cjs clj cljs cmake conf cpp cs csproj css cts cu cue
		cxx dart el elm erb erl ex exs f90 feature fish fs go gql gradle graphql groovy h hbs hcl hh hpp hrl hs html ini
		ipynb j2 java jl js json jsonc jsx kt kts less lisp lua m md mdx mjs mk ml mli mm mts nim nix php pl pm prisma
		properties proto ps1 py pyi pyx r rake rb rkt rs rst s sass scala scm scss sh sol sql sv svelte svg swift tcl tex
		tf tmpl toml tpl ts tsx v vb vhd vim vue xml yaml yml zig zsh`
	sourceNames = `BUILD CMakeLists.txt Containerfile Dockerfile Gemfile Justfile Makefile Rakefile go.mod justfile
		requirements.txt`
	generatedNames = `coverage.xml junit.xml package-lock.json pnpm-lock.yaml`
	// toolDirs belong to tools wherever they are, and so does a directory that holds one of toolMarkers.
	toolDirs = `Debug DerivedData Pods Release __pycache__ bower_components htmlcov node_modules playwright-report
		site-packages test-results`
	toolMarkers = `.git CACHEDIR.TAG CMakeCache.txt conda-meta pyvenv.cfg`
	// A hidden directory belongs to a tool too, unless it is one of handWrittenDirs, which a pattern such as .* ignores
	// by accident.
	handWrittenDirs = `.buildkite .cargo .changeset .ci .circleci .config .devcontainer .forgejo .gitea .githooks .github
		.gitlab .storybook .well-known`
	// outputDirs belong to tools at the top, or beside one of projectFiles. Elsewhere, as in src/build, the name is
	// likely to be ignored by accident.
	outputDirs   = `_build _site build cache coverage deps dist logs obj out target tmp vendor venv`
	projectFiles = `CMakeLists.txt Cargo.toml Gemfile Makefile build.gradle build.gradle.kts composer.json conf.py go.mod
		mix.exs package.json pom.xml pubspec.yaml pyproject.toml setup.py`
)

func listed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

func containsAny(dir, list string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(name string) bool { return exists(filepath.Join(dir, name)) })
}

// sourceSearch collects the ignored files of a worktree that look like source and were made there.
type sourceSearch struct {
	top string
	// skip holds the paths that were copied or set up, and those that have been seen.
	skip  map[string]bool
	files []string
	size  int64
}

// ignoredSource returns a worktree's new ignored files that look like source, sorted, and their total size.
func ignoredSource(ctx context.Context, info Info) (files []string, size int64, err error) {
	skip, err := notMadeByHand(info)
	if err != nil {
		return nil, 0, err
	}
	search := sourceSearch{top: info.Path, skip: skip}
	if err := search.inCheckout(ctx, ""); err != nil {
		return nil, 0, err
	}
	slices.Sort(search.files)
	return search.files, search.size, nil
}

// notMadeByHand returns the paths that .worktreeinclude and the worktree's set-up put there.
func notMadeByHand(info Info) (map[string]bool, error) {
	paths := map[string]bool{}
	for _, record := range []string{manifestFile, providedFile} {
		content, err := os.ReadFile(filepath.Join(info.GitDir, record))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for name := range strings.SplitSeq(string(content), "\x00") {
			if record == manifestFile {
				_, name, _ = strings.Cut(name, " ")
			}
			paths[strings.TrimSuffix(name, "/")] = true
		}
	}
	return paths, nil
}

// listIgnored lists a checkout's ignored files. A directory that holds nothing else is listed with a final slash.
func listIgnored(ctx context.Context, git gitcmd.Git) ([]string, error) {
	return git.Fields(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
}

// inCheckout searches the worktree itself, or the submodule at prefix, and then its submodules.
func (s *sourceSearch) inCheckout(ctx context.Context, prefix string) error {
	git := gitcmd.In(filepath.Join(s.top, prefix))
	ignored, err := listIgnored(ctx, git)
	if err != nil {
		return err
	}
	for _, name := range ignored {
		if err := s.visit(path.Join(prefix, name)); err != nil {
			return err
		}
	}
	if !exists(filepath.Join(git.Dir, ".gitmodules")) {
		return nil
	}
	tracked, err := git.Fields(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	for _, entry := range tracked {
		_, name, _ := strings.Cut(entry, "\t")
		if !strings.HasPrefix(entry, "160000 ") || !exists(filepath.Join(git.Dir, name, ".git")) {
			continue
		}
		if err := s.inCheckout(ctx, path.Join(prefix, name)); err != nil {
			return err
		}
	}
	return nil
}

// visit searches an ignored file or directory. It follows no link.
func (s *sourceSearch) visit(name string) error {
	for at := name; at != "."; at = path.Dir(at) {
		if s.skip[at] {
			return nil
		}
	}
	// Git may list a directory and then something inside it.
	defer func() { s.skip[name] = true }()
	full := filepath.Join(s.top, name)
	stat, err := os.Lstat(full)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if stat.Mode().IsRegular() {
		source, err := looksLikeSource(full)
		if source {
			s.files = append(s.files, name)
			s.size += stat.Size()
		}
		return err
	}
	if !stat.IsDir() || s.belongsToTool(name) {
		return nil
	}
	entries, err := os.ReadDir(full)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := s.visit(path.Join(name, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// belongsToTool reports whether an ignored directory holds installed packages, build output or a cache.
func (s *sourceSearch) belongsToTool(dir string) bool {
	name, parent := path.Base(dir), path.Dir(dir)
	switch {
	case strings.HasPrefix(name, ".") && !listed(handWrittenDirs, name):
		return true
	case strings.HasSuffix(name, ".egg-info"), listed(toolDirs, name):
		return true
	case containsAny(filepath.Join(s.top, dir), toolMarkers):
		return true
	}
	return listed(outputDirs, name) && (parent == "." || containsAny(filepath.Join(s.top, parent), projectFiles))
}

// looksLikeSource reports whether a file is a script, or text under a source file's name, and was not generated.
func looksLikeSource(file string) (bool, error) {
	name := filepath.Base(file)
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(name), "."))
	named := listed(sourceExtensions, extension) || listed(sourceNames, name)
	if !named && extension != "" || listed(generatedNames, name) || strings.Contains(name, ".min.") {
		return false, nil
	}
	in, err := os.Open(file)
	if err != nil {
		return false, err
	}
	defer func() { _ = in.Close() }()
	head, err := io.ReadAll(io.LimitReader(in, 512))
	if err != nil {
		return false, err
	}
	utf16 := bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
	if bytes.IndexByte(head, 0) >= 0 && !utf16 || generatedHeader().Match(head) {
		return false, nil
	}
	return named || bytes.HasPrefix(head, []byte("#!")), nil
}

var generatedHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^\W*(@generated|(code )?generated by .*do not edit)`)
})
