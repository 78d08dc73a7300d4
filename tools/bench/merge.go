package main

import (
	"fmt"
	"time"
)

// benchMerge compares merging a plan with the git commands that a person would use for the same result.
func benchMerge(b *bench) {
	const changed, aim = 20, 3
	files := b.size(20_000, 1000)
	dir := b.newRepo("merge", files)
	git(dir, "config", "lodestar.autoGC", "false") // so that both sides wait until the worktree is deleted
	// prepare leaves both checkouts older than their indexes, as real ones are. Git reads a file that is not.
	prepare := func(id string) string {
		worktree := b.completePlan(dir, id, changed)
		settle()
		time.Sleep(time.Second)
		git(worktree, "status", "--porcelain")
		git(dir, "status", "--porcelain")
		return worktree
	}
	var ours, plain samples
	for i := range b.size(3, 1) {
		id := fmt.Sprint("ours-", i)
		prepare(id)
		ours.add(timed(b.lodestar(dir, "merge", id)))

		id = fmt.Sprint("plain-", i)
		worktree := prepare(id)
		squash := command(dir, "git", "merge", "--squash", "lodestar/impl/"+id)
		commit := command(dir, "git", "commit", "-m", id)
		remove := command(dir, "git", "worktree", "remove", worktree)
		plain.add(timed(squash, commit, remove))
	}
	table(fmt.Sprintf("Merging %d changed files of %s", changed, thousands(files)),
		"`lodestar merge`", "`git merge --squash`, `commit`, `worktree remove`", "Ratio", "Aim")
	row(millis(ours.median()), millis(plain.median()), ratio(ours.median(), plain.median(), aim), factor(aim))
}
