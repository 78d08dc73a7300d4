package judge

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"lodestar/internal/lsp"
	"lodestar/internal/settings"
	"lodestar/internal/textfile"
	"lodestar/plan"
)

// diagnose asks each language server about the changed files that are its own. A server that cannot answer
// fails the check.
func (j Judge) diagnose(ctx context.Context, check settings.Check, work Work) (finding, error) {
	if len(j.Servers) == 0 {
		return finding{false, "no language server is set: name one with the setting language_servers"}, nil
	}
	paths, err := work.Changed()
	if err != nil {
		return finding{}, err
	}
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		served := slices.ContainsFunc(j.Servers, func(s settings.LanguageServer) bool { return s.Serves(path) })
		return !served || len(check.Files) > 0 && !plan.Covers(check.Files, path)
	})
	files, err := work.Read(paths...)
	if len(files) == 0 || err != nil {
		return finding{true, "no changed file is for a language server"}, err
	}
	dir, err := work.Dir()
	if err != nil {
		return finding{}, err
	}
	var found []string
	for _, server := range j.Servers {
		notServed := func(path string) bool { return files[path] == nil || !server.Serves(path) }
		own := slices.DeleteFunc(slices.Clone(paths), notServed)
		if len(own) == 0 {
			continue
		}
		diagnostics, err := askServer(ctx, check, server, dir, own, files)
		if err != nil {
			found = append(found, fmt.Sprintf("language server %s failed: %v", server.Name, err))
		}
		for _, d := range diagnostics {
			if d.Severity == lsp.Error || d.Severity == lsp.Warning && check.Diagnostics == settings.Warnings {
				found = append(found, d.String())
			}
		}
	}
	return faults(found), ctx.Err()
}

func askServer(
	ctx context.Context, check settings.Check, server settings.LanguageServer,
	dir string, paths []string, files map[string][]byte,
) ([]lsp.Diagnostic, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, check.Limit(), fmt.Errorf("timed out after %v", check.Limit()))
	defer cancel()
	s, err := lsp.Start(ctx, server.Run, dir)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	for _, path := range paths {
		text, err := textOf(dir, path, files[path])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		s.Open(path, text)
	}
	return s.Diagnostics(ctx, paths)
}

// textOf decodes a file of the checkout. The blob of a symbolic link is only its target's name, so that is
// read instead.
func textOf(dir, path string, blob []byte) (string, error) {
	if info, err := os.Lstat(filepath.Join(dir, path)); err == nil && info.Mode()&os.ModeSymlink != 0 {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return "", err
		}
		defer func() { _ = root.Close() }()
		blob, err = root.ReadFile(filepath.FromSlash(path))
		if err != nil {
			return "", err
		}
	}
	return textfile.Decode(blob)
}
