package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// benchSearch measures a search that finds one post and one that finds every task, with the state as writing left it
// and in the two kinds of pack that it ends up in.
func benchSearch(b *bench) {
	const aim = 10
	const tasks = 10_000 // also in a quick run, since a small plan gets no cache
	r := b.newPlanRepo("search", tasks)
	for range b.size(20, 2) {
		for _, c := range b.round(r) {
			output(c.cmd)
		}
	}
	output(b.lodestar(r.dir, "msg", "send", "--to", "task:step-500", "--text", "A quokka ate it", "--agent", "ada"))
	awaitUpkeep(r.dir)

	table(fmt.Sprintf("`search` in %s tasks", thousands(tasks)),
		"State", "A rare word", "A word in every task", "Aim", "With no cache", "The floor")
	measure := func(name string) {
		f := b.newFloor()
		var rare, common, first samples
		b.requireHits(r.dir, "quokka", 1)
		b.requireHits(r.dir, "write", tasks+1) // the plan's document has it too
		settle()
		for range b.size(31, 5) {
			f.sample(1)
			rare.add(timed(b.lodestar(r.dir, "search", "quokka")))
			f.sample(1)
			common.add(timed(b.lodestar(r.dir, "search", "write")))
		}
		cache := filepath.Join(r.dir, ".git", "lodestar", "cache")
		check(os.Rename(cache, cache+"-aside"))
		for range b.size(5, 1) {
			first.add(timed(b.lodestar(r.dir, "search", "quokka")))
		}
		check(os.Rename(cache+"-aside", cache))
		figure := func(s samples) string { return millis(s.median()) + ", " + ratio(s.median(), f.median(), aim) }
		row(name, figure(rare), figure(common), factor(aim), millis(first.median()), millis(f.median()))
	}
	measure("As written")
	output(b.lodestar(r.dir, "gc"))
	measure("After `lodestar gc`")
	git(r.dir, "repack", "-a", "-d", "-f", "-q")
	measure("Packed by git, as after a fetch")
}

// awaitUpkeep returns once the packing that a large plan starts in the background has ended.
func awaitUpkeep(dir string) {
	for range 600 {
		if _, err := os.Stat(filepath.Join(dir, ".git", "lodestar", "upkeep")); err != nil {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	check(errors.New("packing in the background has not ended in a minute"))
}

// requireHits keeps a search that is fast because it is wrong from being timed.
func (b *bench) requireHits(dir, word string, want int) {
	var reply struct{ Data struct{ Total int } }
	check(json.Unmarshal([]byte(output(b.lodestar(dir, "search", word))), &reply))
	if reply.Data.Total != want {
		check(fmt.Errorf("search %s found %d results, and not %d", word, reply.Data.Total, want))
	}
}
