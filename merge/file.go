package merge

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	"lodestar/internal/gitcmd"
)

// CommitFile makes one commit on target that writes content to path, which is slash-separated and relative to the
// top of the tree. Hooks, signing, checkouts and errors are as for Squash, so an untracked or modified copy with
// exactly this content is not in the way. The result is Empty if the branch has the content already.
//
// It records no intent. After a crash, calling it again finishes the job.
func (r Repo) CommitFile(ctx context.Context, target, path string, content []byte, message string) (Result, error) {
	if !fs.ValidPath(path) || path == "." {
		return Result{}, fmt.Errorf("%q is not a path inside the repository", path)
	}
	result, err := r.land(ctx, Request{Target: target, Message: message}, func(s location) (Candidate, error) {
		_, onto, err := r.tips(ctx, "", target)
		if err != nil {
			return Candidate{}, err
		}
		tree, err := treeWithFile(ctx, s.git, onto.tree, path, content)
		if err != nil {
			return Candidate{}, fmt.Errorf("add %q to %s: %w", path, target, err)
		}
		return Candidate{Target: target, Old: onto.commit, Tree: tree, Empty: tree == onto.tree}, nil
	})
	if err != nil || !result.Empty {
		return result, err
	}
	return result, r.resumeFile(ctx, target, result.Old, path)
}

func treeWithFile(ctx context.Context, git gitcmd.Git, tree, path string, content []byte) (string, error) {
	blob, err := git.WithInput(string(content)).Line(ctx, "hash-object", "-w", "--stdin", "--path="+path)
	if err != nil {
		return "", err
	}
	existing, err := git.WithEnv("GIT_LITERAL_PATHSPECS=1").Line(ctx, "ls-tree", "--full-tree", tree, "--", path)
	if err != nil {
		return "", err
	}
	mode := "100644"
	if strings.HasPrefix(existing, "100755 ") {
		mode = "100755"
	}
	git, remove, err := git.WithTempIndex()
	if err != nil {
		return "", err
	}
	defer remove()
	if err := git.Run(ctx, "read-tree", "--no-recurse-submodules", tree); err != nil {
		return "", err
	}
	// Unlike --index-info, this refuses a path that git forbids or that would replace a directory.
	if err := git.Run(ctx, "update-index", "--add", "--cacheinfo", mode+","+blob+","+path); err != nil {
		return "", err
	}
	return git.Line(ctx, "write-tree")
}

// resumeFile brings the checkouts along if the commit at the tip may be one that an interrupted CommitFile made.
func (r Repo) resumeFile(ctx context.Context, target, commit, path string) error {
	parents, err := r.git().Line(ctx, "rev-parse", commit+"^@")
	if err != nil || len(parents) != len(commit) {
		return err
	}
	changes, err := r.git().Diff(ctx, parents, commit)
	if err != nil || len(changes) != 1 || changes[0].Path != path {
		return err
	}
	_, err = r.Resume(ctx, Move{Target: target, Old: parents, New: commit})
	return err
}
