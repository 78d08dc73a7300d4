package cli

import (
	"os"
	"os/exec"

	"lodestar/internal/gitcmd"
	"lodestar/internal/ops/admin"
	"lodestar/internal/phrase"
	"lodestar/internal/process"
)

// upkeepCommands lists the commands that look after the store.
func upkeepCommands() []command {
	return []command{bind(&admin.Doctor, renderDoctor), bind(&admin.GC, renderGC)}
}

// startGC runs gc in a process that outlives this one. Its streams are the null device, or whoever reads our output to
// its end would wait for the packing too. If it cannot start, a later write tries again.
func startGC(gitDir string) {
	self, err := os.Executable()
	if err != nil {
		return
	}
	cmd := exec.Command(self, "--json", "gc", "--auto")
	cmd.Dir, cmd.Env = gitDir, append(gitcmd.Environ(), "GIT_DIR="+gitDir)
	if process.Detach(cmd) == nil {
		go func() { _ = cmd.Wait() }() // a server would otherwise gather zombies
	}
}

func renderGC(p *printer, r *admin.GCResult) {
	if r.Objects == 0 {
		p.line("Nothing to pack")
		return
	}
	p.line("Packed %s; the state has %s", phrase.Count(r.Objects, "object"), phrase.Count(r.Packs, "pack"))
}

func renderDoctor(p *printer, r *admin.DoctorResult) {
	open := 0
	for _, f := range r.Findings {
		label := p.paint(yellow, string(f.Severity))
		if !f.Fixed {
			open++
		}
		if f.Fixed {
			label = p.paint(green, "fixed")
		} else if f.Severity == admin.SeverityError {
			label = p.paint(red, string(f.Severity))
		}
		p.line("%s %s: %s", label, f.Code, f.Message)
		p.text("  ", f.Remedy)
		if f.Cmd != "" {
			p.line("  %s", verbatim(f.Cmd))
		}
	}
	if open == 0 {
		p.line("No problems in %s", phrase.Count(r.Refs, "ref"))
		return
	}
	p.line("Checked %s: %s", phrase.Count(r.Refs, "ref"), phrase.Count(open, "problem"))
}
