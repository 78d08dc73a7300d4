package cli

import (
	"strings"

	"lodestar/internal/hosts"
	"lodestar/internal/ops/admin"
	"lodestar/internal/ops/agents"
)

// setupCommands lists the commands that configure agent programs.
func setupCommands() []command {
	return []command{
		bind(&admin.Setup, renderSetup),
		bind(&agents.Hook, func(p *printer, r *agents.HookResult) { p.text("", r.Context) }),
	}
}

func renderSetup(p *printer, r *admin.SetupResult) {
	var rows [][]cell
	for _, file := range r.Files {
		renderDiff(p, file.Diff)
		if file.Reason != "" || !r.DryRun && file.Action != hosts.Unchanged {
			rows = append(rows, []cell{{text: string(file.Action)}, {text: file.Path}, {text: file.Reason, style: dim}})
		}
	}
	switch {
	case !r.Changed && r.Remove:
		p.line("Nothing to remove for %s", r.Host)
	case !r.Changed:
		p.line("%s is already set up", r.Host)
	case r.DryRun:
		p.line("Nothing was written, because of --dry-run")
	case r.Remove:
		p.line("Removed the set-up of %s from %s; nothing was committed", r.Host, r.Root)
	default:
		p.line("Set up %s in %s; nothing was committed", r.Host, r.Root)
	}
	p.table("  ", rows)
	p.text("", r.Advice)
}

func renderDiff(p *printer, diff string) {
	for line := range strings.Lines(diff) {
		colour := plain
		switch line[0] {
		case '+':
			colour = green
		case '-':
			colour = red
		case '@':
			colour = cyan
		}
		p.line("%s", p.paint(colour, strings.TrimSuffix(line, "\n")))
	}
}
