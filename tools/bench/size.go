package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// benchSize measures the adding of a large plan, and the disk space that a write takes in the end.
func benchSize(b *bench) {
	const addAim, bytesAim, readAim = 500, 1000, 2
	f := b.newFloor()
	var adds samples
	for range b.size(5, 1) {
		dir := b.newRepo("add", 100)
		file := writePlan(dir, planID, b.baseTasks(), 1000)
		f.sample(10)
		adds.add(timed(b.lodestar(dir, "plan", "add", file)))
	}

	r := b.newPlanRepo("size", b.baseTasks())
	before, writes := b.packedBytes(r.dir), 0
	for range b.size(300, 30) {
		for _, c := range b.round(r) {
			if c.writes {
				output(c.cmd)
				writes++
			}
		}
	}
	perWrite := (b.packedBytes(r.dir) - before) / writes

	// The tip is now in a pack too, where reading it means following deltas.
	var reads samples
	afterPacking := b.newFloor()
	settle()
	for range b.size(51, 11) {
		afterPacking.sample(1)
		reads.add(timed(b.lodestar(r.dir, "task", "next")))
	}

	table("Adding a plan, and packing", "Work", "Measured", "Aim")
	row(fmt.Sprintf("`plan add` of %s steps", thousands(b.baseTasks())),
		fmt.Sprintf("%s, %s the floor", millis(adds.median()), ratio(adds.median(), f.median(), addAim)), factor(addAim))
	row(fmt.Sprintf("Growth of packs and indexes per write, after %d writes and `gc`", writes),
		judged(thousands(perWrite)+" bytes", perWrite < bytesAim), "1 KB")
	readRatio := ratio(reads.median(), afterPacking.median(), readAim)
	row("`task next` right after `gc`",
		fmt.Sprintf("%s, %s the floor", millis(reads.median()), readRatio), factor(readAim))
}

// packedBytes packs a repository's state, and returns the size of all its packs with their indexes.
func (b *bench) packedBytes(dir string) (total int) {
	output(b.lodestar(dir, "gc"))
	for _, file := range must(os.ReadDir(filepath.Join(dir, ".git", "objects", "pack"))) {
		if strings.HasPrefix(file.Name(), "pack-") {
			total += int(must(file.Info()).Size())
		}
	}
	return total
}
