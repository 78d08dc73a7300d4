package merge_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"lodestar/merge"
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
	setUp := exec.Command("sh", "-ec", `git init -b main; git commit --allow-empty -m Begin
		git switch -c auth; echo 'package auth' >login.go; git add .; git commit -m Draft; git switch main`)
	setUp.Dir = dir
	check(setUp.Run())

	ctx := context.Background()
	repo := merge.Repo{GitDir: filepath.Join(dir, ".git")}
	var intent merge.Move // a real caller keeps this where it outlasts a crash
	result, err := repo.Squash(ctx, merge.Request{
		Source: "auth", Target: "main", Message: "Add login",
		Record: func(_ context.Context, move merge.Move) error { intent = move; return nil },
	})
	check(err)
	fmt.Println("files:", result.Files)

	landed, err := repo.Resume(ctx, intent)
	check(err)
	fmt.Println("landed:", landed)
	// Output:
	// files: 1
	// landed: true
}
