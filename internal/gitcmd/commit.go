package gitcmd

import (
	"context"
	"os"
	"path/filepath"
)

// WithTempIndex returns g with a new, empty index outside the repository, and the function that deletes it. Entries put
// there have no marks and no cached state, so git compares their content. No hook runs.
func (g Git) WithTempIndex() (_ Git, remove func(), err error) {
	dir, err := os.MkdirTemp("", "lodestar-")
	if err != nil {
		return g, nil, err
	}
	g = g.WithEnv("GIT_INDEX_FILE="+filepath.Join(dir, "index")).WithConfig(
		"core.ignoreStat=false", "core.splitIndex=false", "core.fsmonitor=false", "core.sparseCheckout=false",
		"core.hooksPath="+os.DevNull)
	return g, func() { _ = os.RemoveAll(dir) }, nil
}

// LacksIdentity reports whether git refuses to name an author or a committer.
func (g Git) LacksIdentity(ctx context.Context) bool {
	return ExitCode(g.Run(ctx, "var", "GIT_AUTHOR_IDENT")) > 0 || ExitCode(g.Run(ctx, "var", "GIT_COMMITTER_IDENT")) > 0
}
