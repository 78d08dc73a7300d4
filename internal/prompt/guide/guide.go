// Package guide holds the texts that teach an agent to use Lodestar. The MCP server offers them as prompts, and setup
// writes them into a host's files.
package guide

import _ "embed" // for the texts

var (
	//go:embed contract.md
	contract string
	//go:embed plan.md
	planning string
	//go:embed implement.md
	implementing string
	//go:embed merge.md
	merging string
)

// Contract returns the few rules that every agent in the repository needs.
func Contract() string { return contract }

// Phase is the guide to one phase of a plan's life.
type Phase struct {
	Name string
	// When says in a sentence when the guide applies.
	When string
	Text string
}

// Phases returns the guides in the order of a plan's life.
func Phases() []Phase {
	return []Phase{
		{"plan", "Turn a goal into a validated Lodestar plan. Use when work needs several steps or several agents.",
			planning},
		{"implement", "Claim and finish the tasks of a Lodestar plan. Use when asked to work on a plan or on its next task.",
			implementing},
		{"merge", "Review a finished Lodestar plan and squash it onto its target branch. Use when a plan is complete.",
			merging},
	}
}
