package main

import (
	"fmt"
	"log"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// benchBeads times the nearest commands of beads, an issue tracker for agents, on a graph of the same shape.
func benchBeads(b *bench) {
	if _, err := exec.LookPath("bd"); err != nil {
		log.Println("bd is not on PATH, so beads is not timed")
		return
	}
	dir := must(os.MkdirTemp(b.work, "beads-"))
	// Some builds would otherwise put the issues in whatever Dolt server of the user's is on the usual port.
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	check(listener.Close())
	bd := func(args ...string) *exec.Cmd {
		cmd := command(dir, "bd", args...)
		cmd.Env = append(cmd.Environ(), "BEADS_DOLT_SERVER_PORT="+port,
			"BD_DISABLE_METRICS=1", "DOLT_DISABLE_EVENT_FLUSH=1", "DO_NOT_TRACK=1")
		return cmd
	}
	writeFile(filepath.Join(b.work, ".dolt", "config_global.json"),
		`{"metrics.disabled":"true","versioncheck.disabled":"true"}`)
	git(dir, "init", "-q")
	defer func() { _ = bd("dolt", "stop").Run() }() // fails in a build that starts no server
	if _, err := tryOutput(bd("init", "--quiet", "--prefix", "step")); err != nil {
		log.Println("bd cannot make a database, so beads is not timed:", err)
		return
	}
	// The plans of the other groups are ten times as large, but bd takes many minutes to import one of those.
	issues := b.size(1000, 100)
	output(bd("import", writeIssues(dir, issues, issues/10)))
	settle()

	names := []string{"ready", "status", "show ID", "update ID --claim", "close ID"}
	times, f := make([]samples, len(names)), b.newFloor()
	for round := range b.size(7, 3) {
		for i, name := range names {
			f.sample(1)
			times[i].add(timed(bd(strings.Fields(strings.Replace(name, "ID", fmt.Sprint("step-", round+1), 1) + " --json")...)))
		}
	}
	table(fmt.Sprintf("%s with %s issues", output(bd("--version")), thousands(issues)),
		"Command", "Median", "To the floor")
	for i, name := range names {
		row(code("bd "+name), millis(times[i].median()), ratio(times[i].median(), f.median(), math.Inf(1)))
	}
}

func writeIssues(dir string, count, ready int) string {
	var text strings.Builder
	for i := 1; i <= count; i++ {
		fmt.Fprintf(&text, `{"id":"step-%d","title":"Build part %d of the work","status":"open","priority":2,"issue_type":"task"`, i, i)
		if i > ready {
			fmt.Fprintf(&text, `,"dependencies":[{"issue_id":"step-%d","depends_on_id":"step-%d","type":"blocks"}]`, i, i-ready)
		}
		text.WriteString("}\n")
	}
	path := filepath.Join(dir, "import.jsonl")
	writeFile(path, text.String())
	return path
}
