package merge_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"lodestar/merge"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	git(dir, "init", "-b", "main")
	git(dir, "config", "user.name", "Ada")
	git(dir, "config", "user.email", "ada@example.com")
	git(dir, "commit", "--allow-empty", "-m", "Begin")
	git(dir, "switch", "-c", "auth")
	check(os.WriteFile(filepath.Join(dir, "login.go"), []byte("package auth\n"), 0o644))
	git(dir, "add", "login.go")
	git(dir, "commit", "-m", "Draft")
	git(dir, "switch", "main")

	ctx := context.Background()
	repo := merge.Repo{GitDir: filepath.Join(dir, ".git")}
	var intent merge.Move // a real caller keeps this where it outlasts a crash
	result, err := repo.Squash(ctx, merge.Request{
		Source: "auth", Target: "main", Message: "Add login",
		Record: func(_ context.Context, move merge.Move) error { intent = move; return nil },
	})
	check(err)
	fmt.Println("files:", result.Files)

	// After a crash, the intent tells whether the merge happened.
	landed, err := repo.Resume(ctx, intent)
	check(err)
	fmt.Println("landed:", landed)
	// Output:
	// files: 1
	// landed: true
}

func git(dir string, args ...string) {
	check(exec.Command("git", append([]string{"-C", dir}, args...)...).Run())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
