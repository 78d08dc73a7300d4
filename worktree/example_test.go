package worktree_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"lodestar/worktree"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	app := filepath.Join(dir, "app")
	git(dir, "init", "-b", "main", app)
	git(app, "-c", "user.name=Ada", "-c", "user.email=ada@example.com", "commit", "--allow-empty", "-m", "Begin")

	ctx := context.Background()
	repo := worktree.Repo{GitDir: filepath.Join(app, ".git")}
	created, err := repo.Ensure(ctx, worktree.Spec{Branch: "auth", Start: "main", Path: filepath.Join(dir, "auth")})
	check(err)
	fmt.Println(created.Outcome)

	// The branch counts as merged, but a file that exists nowhere else keeps it.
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

func git(dir string, args ...string) {
	check(exec.Command("git", append([]string{"-C", dir}, args...)...).Run())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
