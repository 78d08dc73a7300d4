package merge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
)

// entry is a file in a tree or an index, as "<mode> <id>". It is empty where there is no file.
type entry string

func (e entry) isSubmodule() bool { return strings.HasPrefix(string(e), "160000 ") }

func (e entry) id() string {
	_, id, _ := strings.Cut(string(e), " ")
	return id
}

// change is one path that differs between two trees.
type change struct {
	path     string
	from, to entry
}

func (r Repo) diff(ctx context.Context, from, to string) ([]change, error) {
	fields, err := r.git().Fields(ctx, "diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none",
		"--end-of-options", from, to, "--")
	if err != nil {
		return nil, fmt.Errorf("list changed files: %w", err)
	}
	side := func(mode, id string) entry {
		if mode == "000000" {
			return ""
		}
		return entry(mode + " " + id)
	}
	changes := make([]change, 0, len(fields)/2)
	for pair := range slices.Chunk(fields, 2) {
		raw := strings.Fields(pair[0][1:]) // :<mode> <mode> <id> <id> <status>
		changes = append(changes, change{path: pair[1], from: side(raw[0], raw[2]), to: side(raw[1], raw[3])})
	}
	return changes, nil
}

// within returns the changes whose paths are also in scope.
func within(changes, scope []change) []change {
	paths := pathSet(scope)
	return slices.DeleteFunc(changes, func(c change) bool { return !paths[c.path] })
}

func pathSet(changes []change) map[string]bool {
	paths := make(map[string]bool, len(changes))
	for _, c := range changes {
		paths[c.path] = true
	}
	return paths
}

func reversed(changes []change) []change {
	back := make([]change, len(changes))
	for i, c := range changes {
		back[i] = change{path: c.path, from: c.to, to: c.from}
	}
	return back
}

// stage puts the result of each change into the index, and touches no file.
func stage(ctx context.Context, git gitcmd.Git, changes []change) error {
	if len(changes) == 0 {
		return nil
	}
	rows := make([]string, len(changes))
	for i, c := range changes {
		rows[i] = string(c.to) + "\t" + c.path
		if c.to == "" {
			rows[i] = "0 " + c.from.id() + "\t" + c.path
		}
	}
	return git.WithFields(rows).Run(ctx, "update-index", "-z", "--index-info")
}
