// Package worktree creates, inspects and removes branches that each have a git worktree of their own.
//
// Start from a [Repo], which needs only the path of the git directory. [Repo.Ensure] gives a branch a worktree,
// [Changes] and [Commit] work inside one, and [Repo.Remove] deletes both once the branch is merged. [Repo.Scratch]
// makes a throwaway checkout of any commit.
//
// It never destroys uncommitted or unmerged work, and every change can be finished by repeating the call after the
// process was killed. Branches are given by their short names, and commits are returned as full ids. It runs the git
// program, 2.38 or later, and ignores the GIT_DIR and GIT_INDEX_FILE of a hook that it is called from.
package worktree
