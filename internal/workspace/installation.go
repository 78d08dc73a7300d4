package workspace

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/internal/gitcmd/indexlock"
)

// GitVersion returns the version of the git on PATH, such as 2.39.5.
func GitVersion(ctx context.Context) (string, error) {
	line, err := gitcmd.Git{}.Line(ctx, "version")
	if err != nil {
		return "", err
	}
	var version string
	_, err = fmt.Sscanf(line, "git version %s", &version)
	return version, err
}

// DeleteStateRefs deletes refs in one transaction. tips maps each ref to the commit that it must still name, or to the
// empty string if that is not known.
func (w *Workspace) DeleteStateRefs(ctx context.Context, tips map[string]string) error {
	var commands strings.Builder
	for _, ref := range slices.Sorted(maps.Keys(tips)) {
		commands.WriteString(strings.TrimSpace("delete "+ref+" "+tips[ref]) + "\n")
	}
	return gitcmd.State(w.state.Git.CommonDir()).WithInput(commands.String()).Run(ctx, "update-ref", "--stdin")
}

// RemoveIndexQueue deletes the empty file on which commands have queued for the main checkout's index.
func (w *Workspace) RemoveIndexQueue() {
	_ = os.Remove(indexlock.QueueFile(w.state.Git.CommonDir())) // there is none before the first merge
}
