package main

import (
	"fmt"
	"os"
)

// benchFormats compares the everyday commands in the formats that Git 3.0 plans as defaults with those of today.
func benchFormats(b *bench) {
	const aim = 3
	if _, err := tryOutput(command(b.work, "git", "init", "-q", "--ref-format=reftable", "probe")); err != nil {
		fmt.Printf("\nReftable and SHA-256 are skipped: reftable needs git 2.45, and this is %s.\n", git(b.work, "version"))
		return
	}
	usual := b.inFormat("files", "sha1")
	repos := []*planRepo{b.inFormat("reftable", "sha1"), b.inFormat("files", "sha256"), b.inFormat("reftable", "sha256")}
	times := b.timeRounds(func() {}, append(repos, usual)...)
	table("Reftable and SHA-256, as a ratio to files and SHA-1",
		"Command", "Files and SHA-1", "Reftable", "SHA-256", "Both", "Aim")
	for _, c := range b.round(usual) {
		base := times[len(repos)][c.name].median()
		cells := []string{code(c.name), millis(base)}
		for i := range repos {
			cells = append(cells, ratio(times[i][c.name].median(), base, aim))
		}
		row(append(cells, factor(aim))...)
	}
}

// inFormat makes a repository with a plan, and checks that it has the formats that were asked for.
func (b *bench) inFormat(refs, hash string) *planRepo {
	for name, value := range map[string]string{"GIT_DEFAULT_REF_FORMAT": refs, "GIT_DEFAULT_HASH": hash} {
		check(os.Setenv(name, value))
		defer func() { check(os.Unsetenv(name)) }()
	}
	r := b.newPlanRepo(refs+"-"+hash, b.baseTasks())
	if got := git(r.dir, "rev-parse", "--show-ref-format", "--show-object-format"); got != refs+"\n"+hash {
		check(fmt.Errorf("asked for a repository with %s and %s, and got %q", refs, hash, got))
	}
	return r
}
