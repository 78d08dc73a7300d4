// Package agentcmd knows how to start each agent program unattended, and how to read what it prints. It starts nothing.
package agentcmd

import "time"

// Job is what a worker is started for.
type Job struct {
	// Dir is the worktree to work in, and Prompt the instructions.
	Dir, Prompt string
	// Env holds the NAME=value pairs that identify the worker to Lodestar. The worker's process gets them anyway; a host
	// that filters its children's environment has to be told to pass them on.
	Env []string
	// Lodestar is the absolute path of the program, for a host's MCP entry.
	Lodestar string
	// Scratch is a private directory outside the worktree, which lasts as long as the task is unfinished. Shared is one
	// that all the plan's workers have in common.
	Scratch, Shared string
	// Stage is the stage of a flow that is to be answered, if any.
	Stage string
	// Checks are the project's trusted check commands, which the worker may run.
	Checks []string
	// Permissions say what else the worker may do.
	Permissions Permissions
	// Standing is the part of the prompt that has to outlast the host's compaction of the conversation.
	Standing string
	// Resume, if set, is the conversation to go on with. Prompt is then only what is new.
	Resume string
	// CheckEnv names the variables that checks need, for a host that starts its MCP servers with few of them.
	CheckEnv []string
	// BudgetUSD is what is left to spend, or 0 for no limit.
	BudgetUSD float64
	// Args are the user's own arguments for the host's program.
	Args []string
}

// Permissions say what a worker may do in its worktree, in terms that each host turns into its own rules.
type Permissions struct {
	// Strict leaves the worker only the checks as they are written, reading git, and reporting to Lodestar.
	Strict bool
	// Commands may be run with any further arguments. Each is one or more plain words, such as "go" or "git diff".
	Commands []string
	// FileCommands are of the same form, and read or write whatever path they are given.
	FileCommands []string
	// Denied are commands of that form which may not be run, whatever else is allowed.
	Denied []string
	// Writable are directories outside the worktree that the commands write to, such as a compiler's cache.
	Writable []string
}

// Abilities say what a host can do beyond running to its end.
type Abilities struct {
	// Resumes is true if it can go on with an earlier conversation.
	Resumes bool
	// LiveTokens and LiveCost are true if it reports them while it works, so that a budget can stop it.
	LiveTokens, LiveCost bool
}

// Launch is a process to start.
type Launch struct {
	Argv []string
	// Env holds further NAME=value pairs.
	Env   []string
	Stdin string
}

// Usage is what a model's work cost.
type Usage struct {
	InputTokens  int64   `json:"input_tokens"`
	OutputTokens int64   `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd"`
}

// Report is what one line of a worker's standard output says. Every field may be empty.
type Report struct {
	// Text is for a person to read, and may have several lines. Doing says in one line what the worker does now.
	Text, Doing string
	// Usage is what was spent since the last report, never a running total.
	Usage Usage
	// Session names the conversation, for Job.Resume.
	Session string
	// Refused lists the commands and tools that the host did not let the worker use.
	Refused []string
	// Waits is true if the worker now waits for a person, as Text says. It may be silent until its next line.
	Waits bool
}

// Ending is what a worker's whole output says, once it has exited.
type Ending struct {
	// Answer is its final message.
	Answer string
	// Failure says why it failed, where the host reports that. It can be set although the exit status is 0.
	Failure string
	// Limited is true if it stopped on its provider's usage limit. ResetAt is when that ends, if it is known.
	Limited bool
	ResetAt time.Time
	// Outage is true if its provider was overloaded or could not be reached.
	Outage bool
	// Unusable is true if the failure would be the same on any task, as with a bad key.
	Unusable bool
	// Recovered is true if it finished, and its exit status only tells of an error that it got over.
	Recovered bool
}

// Reader follows the output of one process. It is not safe for concurrent use.
type Reader interface {
	// Line reads one line of standard output, without its line ending. What it does not understand comes back as Text.
	Line(line []byte) Report
	// End takes the exit status, -1 for a signal, and the end of the standard error.
	End(exit int, stderr string) Ending
}

// Host is a kind of worker.
type Host interface {
	// Name is what logs call it, and Program what has to be installed.
	Name() string
	Program() string
	// Launch may write files into the job's Scratch, and nowhere else.
	Launch(Job) (Launch, error)
	NewReader() Reader
	Abilities() Abilities
}
