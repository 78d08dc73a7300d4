package gitstore_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"time"

	"lodestar/gitstore"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	check(exec.Command("git", "init", dir).Run())

	store, err := gitstore.Open(dir)
	check(err)
	defer func() { check(store.Close()) }()

	// The check and the write are one step, so of any number of processes exactly one gets the seat.
	for _, name := range []string{"ada", "bob"} {
		_, err := store.Update(context.Background(), "refs/example/seats", func(tx *gitstore.Tx) error {
			holder, err := tx.Read("seats/1")
			if err == nil {
				return fmt.Errorf("taken by %s", holder)
			}
			if !errors.Is(err, gitstore.ErrNotFound) {
				return err
			}
			tx.Put("seats/1", []byte(name))
			tx.Describe(name, time.Now(), "take seat 1")
			return nil
		})
		fmt.Println(name, err)
	}

	check(store.View("refs/example/seats", func(snapshot *gitstore.Snapshot) error {
		seats, err := snapshot.List("seats")
		fmt.Println("seats taken:", len(seats))
		return err
	}))

	tip, err := store.Resolve("refs/example/seats")
	check(err)
	for commit, err := range store.Log(tip, "") {
		check(err)
		fmt.Print(commit.Author, ": ", commit.Message)
	}
	// Output:
	// ada <nil>
	// bob taken by ada
	// seats taken: 1
	// ada: take seat 1
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
