package board_test

import (
	"strings"
	"testing"

	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

// A claimed task has a renamed file, a binary one and one in which the patch is cut. A person then releases it.
func TestUnusualFilesAndReleaseInThePage(t *testing.T) {
	r := newRepo(t)
	gittest.Write(t, r.dir, "old.txt", "kept\n")
	gittest.Git(t, r.dir, "add", "old.txt")
	gittest.Git(t, r.dir, "commit", "-m", "Add a file")
	r.start("shop", shopPlan)
	claimed := apptest.Run[struct{ Worktree string }](t, r.dir, "task", "claim", "total", "--worktree", "--agent", "ada")
	gittest.Git(t, claimed.Worktree, "mv", "old.txt", "a.txt")
	gittest.Write(t, claimed.Worktree, "b.bin", "\x00\x01")
	gittest.Write(t, claimed.Worktree, "c.txt", strings.Repeat("x", 2<<20)+"\n")
	gittest.Write(t, claimed.Worktree, "d.txt", "last\n")

	url, _ := r.serve("--write")
	p := open(t, url, "plan=shop&task=total")
	p.shows(".file .path", "old.txt → a.txt", "b.bin", "c.txt", "d.txt")
	p.shows(".file .empty", "No line changed.", "A binary file.")
	p.shows(".row code", "@@ -0,0 +1 @@", "The diff is cut here.")

	p.click("button.release")
	p.click(".actions .primary")
	p.shows(".top .badge", "Ready")
}
