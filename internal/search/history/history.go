// Package history measures the search on a repository's past: given a commit's message and its parent's tree, does it
// find the files that the commit changed?
package history

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/internal/search"
	"lodestar/internal/search/embed"
	"lodestar/internal/search/engine"
	"lodestar/internal/settings"
)

const (
	// Top is how many files of a ranking count.
	Top = 10
	// mostChanged leaves out sweeping commits, whose files no list of Top could hold.
	mostChanged = Top
)

// Options says what to measure.
type Options struct {
	// Dir is in the repository, which is only read. The latest Commits that can serve are taken, back from Revision.
	Dir, Revision string
	Commits       int
	Servers       []settings.LanguageServer
	Endpoint      embed.Endpoint
}

// commit is a task with its answer.
type commit struct {
	id, parent string
	query      search.Query
	changed    []string
}

// Measure replays the commits, oldest first, in a scratch clone with an index of its own. A search sees only the
// checkout of the parent, and the index has then seen nothing of the commit or its descendants.
func Measure(ctx context.Context, o Options) (report Report, err error) {
	commits, err := o.list(ctx)
	if err != nil {
		return report, err
	}
	common, err := gitcmd.In(o.Dir).Line(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return report, err
	}
	scratch, err := os.MkdirTemp("", "lodestar-bench")
	if err != nil {
		return report, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	req := search.Request{Dir: filepath.Join(scratch, "clone"), Cache: filepath.Join(scratch, "cache"), Servers: o.Servers}
	err = gitcmd.In(scratch).Run(ctx, "clone", "-q", "--shared", "--no-checkout", "--template=", "--", common, req.Dir)
	if err != nil {
		return report, err
	}
	git := gitcmd.In(req.Dir).WithConfig("core.hooksPath=" + os.DevNull).WithEnv("GIT_LFS_SKIP_SMUDGE=1")
	var t tally
	for _, c := range slices.Backward(commits) {
		if err := git.Run(ctx, "checkout", "-q", "--force", "--detach", c.parent); err != nil {
			return report, err
		}
		if err := git.Run(ctx, "clean", "-qdffx"); err != nil {
			return report, err
		}
		req.Query = c.query
		found, err := engine.Search(ctx, req, o.Endpoint)
		if err != nil {
			return report, fmt.Errorf("search for %s: %w", c.id, err)
		}
		byLines, byWords, err := grep(ctx, git, c.query, found.Corpus)
		if err != nil {
			return report, err
		}
		t.add(c.changed, &found, byLines, byWords)
	}
	return t.report(), nil
}

// list returns commits with one parent that changed or deleted a few files, the latest first. A file that a commit
// added is not in the parent, so nothing could find it.
func (o Options) list(ctx context.Context) (commits []commit, err error) {
	git := gitcmd.In(o.Dir)
	pairs, err := git.Line(ctx, "rev-list", "--topo-order", "--parents", "--min-parents=1", "--max-parents=1",
		"--end-of-options", o.Revision, "--")
	if err != nil {
		return nil, err
	}
	for pair := range strings.Lines(pairs) {
		var c commit
		c.id, c.parent, _ = strings.Cut(strings.TrimSpace(pair), " ")
		c.changed, err = git.Fields(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--no-relative",
			"--diff-filter=MD", c.parent, c.id)
		if err != nil {
			return nil, err
		} else if len(c.changed) == 0 || len(c.changed) > mostChanged {
			continue
		}
		message, err := git.Fields(ctx, "rev-list", "-1", "--no-commit-header", "--encoding=UTF-8",
			"--format=%s%x00%b%x00%(trailers:only)", c.id, "--")
		if err != nil {
			return nil, err
		}
		message = append(message, "", "")
		subject, body, trailers := message[0], strings.TrimSpace(message[1]), strings.TrimSpace(message[2])
		c.query = search.Query{Title: subject, Body: strings.TrimSuffix(body, trailers)}
		commits = append(commits, c)
		if len(commits) == o.Commits {
			break
		}
	}
	if len(commits) == 0 {
		return nil, fmt.Errorf("%s has no commit with one parent that changes 1 to %d of its files", o.Revision, mostChanged)
	}
	return commits, nil
}
