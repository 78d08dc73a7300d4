package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/shell"
	"lodestar/plan"
	"lodestar/worktree"
)

// EnsureWorktree gives a branch a worktree at its default path, making the branch at start if need be.
func (w *Workspace) EnsureWorktree(ctx context.Context, branch, start string) (worktree.Created, error) {
	spec := worktree.Spec{Branch: branch, Start: start, Path: w.DefaultPath(branch), IncludeFrom: w.IncludeFrom()}
	spec.Spares = w.SparesFor(branch)
	made, err := w.Worktrees().Ensure(ctx, spec)
	if err != nil {
		return made, fmt.Errorf("make a worktree for %s: %w", branch, err)
	}
	if made.Warning != "" {
		w.warn("%s", made.Warning)
	}
	return made, w.BeginCheckout(ctx, made.Path)
}

// RunSetup runs a setup command in the worktree at dir, unless it has succeeded there and the files are not fresh. Work
// can go on without it, so a command that fails is a warning.
func (w *Workspace) RunSetup(ctx context.Context, dir, line string, fresh bool) error {
	marker, err := setupMarker(dir)
	if err != nil {
		return err
	}
	if _, err := os.Stat(marker); err == nil && !fresh {
		return nil
	}
	_ = os.Remove(marker) // usually there is none
	w.undoEarlierSetup(ctx, dir)
	command := shell.Command{Line: line, Dir: dir, Env: []string{"LODESTAR_MAIN=" + w.IncludeFrom()}}
	var result shell.Result
	err = worktree.Provide(ctx, dir, func() (err error) {
		result, err = w.runSetupCommand(ctx, command)
		return err
	})
	if err != nil {
		return fmt.Errorf("run worktree.setup: %w", err)
	}
	if !result.OK() {
		output := shell.LastLines(result.Output, 5)
		w.warn("worktree.setup failed in %s with exit status %d: %s", dir, result.Exit, output)
		return nil
	}
	if err := gitfile.MkdirAll(filepath.Dir(marker), 0o777); err != nil {
		return err
	}
	return gitfile.WriteFile(marker, nil, 0o666)
}

// setupMarker names the file that exists once the setup command has succeeded in a worktree.
func setupMarker(dir string) (string, error) {
	git, err := gitstore.Open(dir)
	if err != nil {
		return "", err
	}
	defer func() { _ = git.Close() }() // only read
	return filepath.Join(git.GitDir(), "lodestar", "set-up"), nil
}

// DropSetUpEdits keeps what set-up changed in a plan's worktree from holding up the changes of another branch.
func (w *Workspace) DropSetUpEdits(ctx context.Context, p *plan.Plan, arriving string) error {
	dir, err := w.CheckoutOf(ctx, p.Branch())
	if err != nil || dir == "" {
		return err
	}
	tip, err := w.Tip(arriving)
	if err != nil || tip == "" {
		return err
	}
	return worktree.DropSetUpEdits(ctx, dir, tip)
}
