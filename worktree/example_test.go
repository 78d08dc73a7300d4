package worktree_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"lodestar/worktree"
)

func Example() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	check(exec.Command("git", "-C", dir, "init", "-b", "main", "app").Run())
	check(exec.Command("git", "-C", filepath.Join(dir, "app"), "commit", "--allow-empty", "-m", "Begin").Run())

	ctx := context.Background()
	repo := worktree.Repo{GitDir: filepath.Join(dir, "app", ".git")}
	created, err := repo.Ensure(ctx, worktree.Spec{Branch: "auth", Start: "main", Path: filepath.Join(dir, "auth")})
	check(err)
	fmt.Println(created.Outcome)

	check(os.WriteFile(filepath.Join(created.Path, "login.go"), []byte("package auth\n"), 0o644))
	info, _, err := repo.Find(ctx, "auth")
	check(err)
	removed, err := repo.Remove(ctx, worktree.Removal{Branch: "auth", Merged: info.Head})
	check(err)
	fmt.Println(removed.Outcome, removed.Files)
	// Output:
	// created
	// dirty [login.go]
}
