package gitcmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
)

// HookError means that a hook said no. Output is what it printed.
type HookError struct{ Output string }

func (e *HookError) Error() string { return "a hook refused: " + e.Output }

// PrePush runs the user's pre-push hooks as git push to a remote would, with the lines of updates as their input. If
// one says no, the error is a *HookError.
func (g Git) PrePush(ctx context.Context, remote, url, updates string) error {
	g = g.asUser()
	if g.feedsHooks(ctx) {
		return g.runHooks(ctx, updates, remote, url)
	}
	return g.runHookFile(ctx, updates, remote, url)
}

// verdict runs a git command that ends as the hook in it does.
func (g Git) verdict(ctx context.Context, args ...string) error {
	err := g.Run(ctx, args...)
	if failed, ok := errors.AsType[*Error](err); ok {
		return &HookError{Output: failed.Stderr}
	}
	return err
}

// asUser undoes what State adds, which a hook would inherit. A repository without a checkout keeps its GIT_DIR.
func (g Git) asUser() Git {
	g.Config = slices.DeleteFunc(slices.Clone(g.Config), func(pair string) bool {
		return slices.Contains(stateConfig, pair)
	})
	g.Env = slices.DeleteFunc(slices.Clone(g.Env), func(pair string) bool {
		return strings.HasPrefix(pair, "GIT_DIR=") && pair != "GIT_DIR="+g.Dir
	})
	return g
}

// feedsHooks reports whether git hook run can give a hook input, as it can from git 2.40.
func (g Git) feedsHooks(ctx context.Context) bool {
	version, _ := g.Line(ctx, "version") // a git that does not run fails the next step too
	var major, minor int
	_, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor)
	return err != nil || major > 2 || minor >= 40
}

// runHooks leaves it to git to find the hooks, since they may be in its configuration too.
func (g Git) runHooks(ctx context.Context, updates, remote, url string) error {
	input, err := os.CreateTemp("", "lodestar-pre-push-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(input.Name()) }()
	_, err = input.WriteString(updates)
	if err := errors.Join(err, input.Close()); err != nil {
		return err
	}
	return g.verdict(ctx, "hook", "run", "--ignore-missing", "--to-stdin="+input.Name(), "pre-push", "--", remote, url)
}

// runHookFile starts the one hook that an older git knows. An alias gives it git's shell and environment.
func (g Git) runHookFile(ctx context.Context, updates, remote, url string) error {
	path, err := g.Line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks/pre-push")
	if err != nil {
		return err
	}
	file, err := os.Stat(path)
	if err != nil || file.Mode()&0o111 == 0 && runtime.GOOS != "windows" {
		return nil //nolint:nilerr // git passes over a hook that it cannot run
	}
	g = g.WithConfig("alias.lodestar-hook=!exec >&2").WithInput(updates)
	return g.verdict(ctx, "lodestar-hook", path, remote, url)
}
