package merge

import (
	"context"
	"slices"

	"lodestar/internal/gitcmd"
)

// within returns the changes whose paths are also in scope.
func within(changes, scope []gitcmd.Change) []gitcmd.Change {
	paths := pathSet(scope)
	return slices.DeleteFunc(changes, func(c gitcmd.Change) bool { return !paths[c.Path] })
}

func pathSet(changes []gitcmd.Change) map[string]bool {
	paths := make(map[string]bool, len(changes))
	for _, c := range changes {
		paths[c.Path] = true
	}
	return paths
}

func reversed(changes []gitcmd.Change) []gitcmd.Change {
	back := make([]gitcmd.Change, len(changes))
	for i, c := range changes {
		back[i] = gitcmd.Change{Path: c.Path, From: c.To, To: c.From}
	}
	return back
}

// stage puts the result of each change into the index, and touches no file.
func stage(ctx context.Context, git gitcmd.Git, changes []gitcmd.Change) error {
	if len(changes) == 0 {
		return nil
	}
	rows := make([]string, len(changes))
	for i, c := range changes {
		rows[i] = string(c.To) + "\t" + c.Path
		if c.To == "" {
			rows[i] = "0 " + c.From.ID() + "\t" + c.Path
		}
	}
	return git.WithFields(rows).Run(ctx, "update-index", "-z", "--index-info")
}
