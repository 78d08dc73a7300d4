package worktree

import (
	"context"
	"fmt"
	"path/filepath"

	"lodestar/internal/gitcmd"
)

// relativeHooksPath returns core.hooksPath if it names a different folder in each worktree, and otherwise "".
func relativeHooksPath(ctx context.Context, dir string) (string, error) {
	path, err := gitcmd.In(dir).Line(ctx, "config", "--type=path", "--default=", "--get", "core.hooksPath")
	if err != nil {
		return "", fmt.Errorf("read core.hooksPath: %w", err)
	}
	if filepath.IsAbs(path) {
		return "", nil
	}
	return path, nil
}

// generatedHooks lists the ignored files in a checkout's hooks folder, which a tool such as husky has generated.
func generatedHooks(ctx context.Context, dir, hooksPath string) ([]string, error) {
	if !filepath.IsLocal(hooksPath) || filepath.Clean(hooksPath) == "." {
		return nil, nil
	}
	return gitcmd.In(dir).WithEnv("GIT_LITERAL_PATHSPECS=1").Fields(ctx,
		"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", hooksPath)
}

// HooksDir returns the absolute path of the hooks for a commit in the checkout whose top is dir. Where core.hooksPath
// names a folder that this checkout lacks, as after git clean, git would run no hook. The main checkout's folder
// applies then.
func HooksDir(ctx context.Context, dir string) (string, error) {
	git := gitcmd.In(dir)
	// With --path-format=absolute, git would resolve links, and a hook may find its helpers by the path it is run as.
	own, err := git.Line(ctx, "rev-parse", "--git-path", "hooks")
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(own) {
		own = filepath.Join(dir, own)
	}
	own, err = filepath.Abs(own)
	if err != nil || isDir(own) {
		return own, err
	}
	path, err := relativeHooksPath(ctx, dir)
	if err != nil {
		return "", err
	}
	if path == "" {
		return own, nil
	}
	common, err := git.Line(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return "", err
	}
	all, err := Repo{GitDir: common}.List(ctx)
	if err != nil {
		return "", err
	}
	return filepath.Join(all[0].Path, path), nil
}
