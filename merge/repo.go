package merge

import (
	"context"
	"fmt"
	"strings"

	"lodestar/internal/gitcmd"
)

const heads = "refs/heads/"

// Repo is a git repository, bare or not. Its fields mean what those of worktree.Repo do. It holds nothing open, and
// with a Lock, several processes may merge into one branch at once.
type Repo struct {
	// GitDir is the absolute path of the common git directory.
	GitDir string
	// MainDir is the main checkout, needed only where git keeps no record of it.
	MainDir string
	// Lock serialises adding and removing worktrees. It is taken only for the scratch checkout in which hooks run.
	Lock func(context.Context) (unlock func(), err error)
}

func (r Repo) git() gitcmd.Git { return gitcmd.At(r.GitDir) }

// tip is a branch's commit and that commit's tree.
type tip struct{ commit, tree string }

// tips reads two branches with one process. An empty source is skipped.
func (r Repo) tips(ctx context.Context, source, target string) (from, onto tip, err error) {
	args := []string{"for-each-ref", "--format=%(refname) %(objectname) %(tree) %(symref)", heads + target}
	if source != "" {
		args = append(args, heads+source)
	}
	out, err := r.git().Line(ctx, args...)
	if err != nil {
		return from, onto, fmt.Errorf("read branches: %w", err)
	}
	found := map[string]tip{}
	for line := range strings.SplitSeq(out, "\n") {
		// A symbolic ref has a fourth field. Moving one would strand the checkouts of the branch behind it.
		if fields := strings.Fields(line); len(fields) == 3 {
			found[fields[0]] = tip{commit: fields[1], tree: fields[2]}
		}
	}
	from, onto = found[heads+source], found[heads+target]
	if onto.commit == "" {
		return from, onto, fmt.Errorf("%w: %q", ErrNoBranch, target)
	}
	if source != "" && from.commit == "" {
		return from, onto, fmt.Errorf("%w: %q", ErrNoBranch, source)
	}
	return from, onto, nil
}
