// Command bench times the built program as its callers see it, and prints the results as Markdown.
// docs/performance.md describes the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// group is a set of scenarios that prints its own tables. Each has a file to itself.
type group struct {
	name string
	run  func(*bench)
}

func groups() []group {
	return []group{
		{"commands", benchCommands},
		{"scale", benchScale},
		{"formats", benchFormats},
		{"drain", benchDrain},
		{"size", benchSize},
		{"search", benchSearch},
		{"merge", benchMerge},
		{"mcp", benchMCP},
		{"waiting", benchWaiting},
		{"sync", benchSync},
		{"run", benchRun},
		{"checkouts", benchCheckouts},
		{"landing", benchLanding},
		{"team", benchTeam},
		{"growth", benchGrowth},
		{"beads", benchBeads},
	}
}

// bench is one run.
type bench struct {
	// program is the binary under test. work is this run's directory, and cache the one that outlives it.
	program, work, cache string
	quick                bool
}

// size returns full, or small in a quick run.
func (b *bench) size(full, small int) int {
	if b.quick {
		return small
	}
	return full
}

// failure carries an error from any depth to run: a benchmark has no use for a figure that follows one.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run() (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.error
		default:
			panic(r)
		}
	}()
	var names []string
	for _, g := range groups() {
		names = append(names, g.name)
	}
	userCache, _ := os.UserCacheDir() // without one, the default is below the current directory
	b := &bench{}
	flag.StringVar(&b.program, "program", "bin/lodestar", "the program to time")
	flag.StringVar(&b.cache, "dir", filepath.Join(userCache, "lodestar-bench"),
		"a directory, on the disk to measure, for repositories and cached fixtures")
	flag.BoolVar(&b.quick, "quick", false, "use small fixtures and few rounds")
	picked := flag.String("groups", strings.Join(names, ","), "the groups to run")
	keep := flag.Bool("keep", false, "keep the repositories, for profiling")
	peak := flag.Bool(peakFlag, false, "only run the command that follows, and print its peak memory in bytes")
	flag.Parse()
	if *peak {
		printPeak(flag.Args())
		return nil
	}
	chosen := strings.Split(*picked, ",")
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return fmt.Errorf("no group %q: choose from %s", name, strings.Join(names, ", "))
		}
	}
	if _, err := exec.LookPath("sqlite3"); err != nil {
		return errors.New("sqlite3 is not on PATH, and times are given as ratios to it")
	}
	b.program, b.cache = must(filepath.Abs(b.program)), must(filepath.Abs(b.cache))
	check(os.MkdirAll(b.cache, 0o777))
	b.work = must(os.MkdirTemp(b.cache, "run-"))
	if *keep {
		log.Println("repositories are in", b.work)
	} else {
		defer b.clean()
	}
	b.isolate()
	b.describe()
	for _, name := range chosen {
		start := time.Now()
		groups()[slices.Index(names, name)].run(b)
		log.Printf("(%s took %.0f s)", name, time.Since(start).Seconds())
	}
	return nil
}

// isolate keeps the user's settings away from every program that is timed.
func (b *bench) isolate() {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); isSetting(name) {
			check(os.Unsetenv(name))
		}
	}
	writeFile(filepath.Join(b.work, ".gitconfig"), "[user]\nname = Bench\nemail = bench@localhost\n[gc]\nauto = 0\n")
	check(os.Setenv("HOME", b.work))
	check(os.Setenv("XDG_CONFIG_HOME", b.work))
	check(os.Setenv("GIT_CONFIG_NOSYSTEM", "1"))
	check(os.Setenv("GIT_CEILING_DIRECTORIES", b.cache))
}

func isSetting(variable string) bool {
	program, _, _ := strings.Cut(variable, "_")
	return slices.Contains([]string{"GIT", "LODESTAR", "BEADS", "BD"}, program)
}

func (b *bench) describe() {
	fmt.Printf("%s/%s, %d cores, %s, %s, sqlite3 %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(),
		git(b.work, "version"), strings.Fields(output(command(b.work, "sqlite3", "-version")))[0])
	if b.quick {
		fmt.Println("\nThis is a quick run. Its fixtures are smaller than those that the aims speak of.")
	}
}

// clean tries more than once, since packing in the background may still be writing.
func (b *bench) clean() {
	for try := 0; try < 10 && os.RemoveAll(b.work) != nil; try++ {
		time.Sleep(time.Second)
	}
}
