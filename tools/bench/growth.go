package main

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// growthFactor is how many times the small fixture the large one is, and growthAim how many times its cost it may
	// have. Work that grows with the square has up to 100 times the cost, but at these sizes often under 20.
	growthFactor = 10
	growthAim    = 15
	// leastCost stands for any cost below it, where the noise is as large as the work.
	leastCost = 5 * time.Millisecond
)

// costs has the CPU time of each command, less that of starting the program.
type costs map[string]time.Duration

// benchGrowth runs every command at two sizes of each thing that users grow, and flags those that grow faster.
func benchGrowth(b *bench) {
	check(checkGrowthCoverage())
	table(fmt.Sprintf("The CPU time of every command, with %d times the input", growthFactor),
		"What grows", "From", "To", "Grows most", "Its time", fmt.Sprintf("Growth (aim %s)", factor(growthAim)))
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	var results []func() [][]string
	var running sync.WaitGroup
	defer running.Wait()
	for _, d := range dimensions() {
		result := sync.OnceValue(func() [][]string { return b.growthRows(d) })
		results = append(results, result)
		cores <- struct{}{}
		running.Go(func() {
			defer func() {
				_ = recover() // result fails in the same way below
				<-cores
			}()
			result()
		})
	}
	for _, result := range results {
		for _, cells := range result() {
			row(cells...)
		}
	}
}

// growthRows returns a row for each command that outgrows a dimension, or else one for the command that grows most.
func (b *bench) growthRows(d dimension) (rows [][]string) {
	size := b.size(d.size, d.size/5)
	small, large := b.tourCosts(d, size), b.tourCosts(d, growthFactor*size)
	if len(tooSteep(small, large)) > 0 {
		// One slow run may be chance, so a command is flagged only if it is slow twice.
		for name, again := range b.tourCosts(d, growthFactor*size) {
			large[name] = min(large[name], again)
		}
	}
	shown := tooSteep(small, large)
	if len(shown) == 0 {
		shown = bySteepness(small, large)[:1]
	}
	for _, name := range shown {
		rows = append(rows, []string{
			d.name, thousands(size), thousands(growthFactor * size), code(name),
			millis(small[name]) + " to " + millis(large[name]), ratio(large[name], small[name], growthAim),
		})
	}
	return rows
}

// bySteepness returns the commands, the one that grew most first.
func bySteepness(small, large costs) []string {
	growth := func(name string) int { return int(1000 * large[name] / small[name]) }
	return slices.SortedFunc(maps.Keys(small), func(a, b string) int { return growth(b) - growth(a) })
}

func tooSteep(small, large costs) []string {
	meetsAim := func(name string) bool { return large[name] <= growthAim*small[name] }
	return slices.DeleteFunc(bySteepness(small, large), meetsAim)
}

// tourCosts makes a fixture and takes the tour through it. A command that runs more than once has its highest cost.
func (b *bench) tourCosts(d dimension, size int) costs {
	g := b.newGrown(d, size)
	var startUp samples
	for range 5 {
		startUp.add(g.run("version"))
	}
	spent := costs{}
	for _, line := range tour() {
		name := commandOf(line)
		spent[name] = max(spent[name], g.run(line)-startUp.median(), leastCost)
	}
	return spent
}

// commandOf returns the command that a line of the tour runs.
func commandOf(line string) string {
	for _, name := range programCommands() {
		if strings.HasPrefix(line+" ", name+" ") {
			return name
		}
	}
	return line
}
