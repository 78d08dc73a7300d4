package workspace

import (
	"context"
	"slices"
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/phrase"
)

// Commit is a commit of code.
type Commit struct {
	ID      string
	Parents []string
	// Author is the name that git has for the author.
	Author  string
	Message string
}

// Subject returns the first line of the message.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(c.Message, "\n")
	return phrase.PlainLine(subject)
}

// Trailers are what Lodestar wrote at the end of a commit's message.
type Trailers struct {
	Plan, Task string
	Agents     []string
}

// Trailers reads the last paragraph that names a plan. Users' text comes before it, and what follows it was added by a
// hook or a forge.
func (c Commit) Trailers() Trailers {
	_, trailers := c.split()
	return trailers
}

// Text returns the message without Lodestar's trailers.
func (c Commit) Text() string {
	text, _ := c.split()
	return text
}

func (c Commit) split() (string, Trailers) {
	paragraphs := strings.Split(c.Message, "\n\n")
	for i, paragraph := range slices.Backward(paragraphs) {
		if trailers := parseTrailers(paragraph); trailers.Plan != "" {
			return strings.Join(paragraphs[:i], "\n\n"), trailers
		}
	}
	return c.Message, Trailers{}
}

// TasksNamed returns the tasks of a plan that any paragraph names. A squash that a forge or git made has the whole
// message of each commit that it replaces.
func (c Commit) TasksNamed(planID string) []string {
	var tasks []string
	for paragraph := range strings.SplitSeq(c.Message, "\n\n") {
		if trailers := parseTrailers(paragraph); trailers.Plan == planID {
			tasks = append(tasks, trailers.Task)
		}
	}
	return lists.Unique(tasks)
}

func parseTrailers(paragraph string) (trailers Trailers) {
	for line := range strings.Lines(paragraph) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch key {
		case "Lodestar-Plan":
			trailers.Plan = value
		case "Lodestar-Task":
			trailers.Task = value
		case "Lodestar-Agent":
			trailers.Agents = append(trailers.Agents, value)
		}
	}
	return trailers
}

// ReadCommit returns a commit, or *MissingCommitError.
func (w *Workspace) ReadCommit(ctx context.Context, id string) (Commit, error) {
	commits, err := w.listCommits(ctx, id, nil, "--max-count=1")
	if err != nil {
		return Commit{}, err
	}
	if len(commits) == 0 {
		return Commit{}, &MissingCommitError{Commit: id}
	}
	return commits[0], nil
}

// listCommits returns the commits in the history of tip and of none of the others, parents first. Commits that this
// clone lacks are passed over.
func (w *Workspace) listCommits(ctx context.Context, tip string, others []string, flags ...string) ([]Commit, error) {
	const fieldsOfCommit = 3
	if tip == "" {
		return nil, nil
	}
	request := tip + "\n"
	for _, other := range lists.Unique(others) {
		request += "^" + other + "\n"
	}
	if len(others) > 0 {
		flags = append(flags, "--topo-order", "--reverse")
	}
	args := []string{"rev-list", "--ignore-missing", "--encoding=UTF-8", "--no-commit-header",
		"--format=%H %P%x00%an%x00%B%x00"}
	out, err := w.Git().WithInput(request).Line(ctx, slices.Concat(args, flags, []string{"--stdin"})...)
	if err != nil {
		return nil, err
	}
	fields := strings.Split(out, "\x00")
	var commits []Commit
	for record := range slices.Chunk(fields[:len(fields)-1], fieldsOfCommit) {
		ids := strings.Fields(record[0])
		commit := Commit{ID: ids[0], Parents: ids[1:], Author: record[1], Message: strings.TrimSpace(record[2])}
		commits = append(commits, commit)
	}
	return commits, nil
}
