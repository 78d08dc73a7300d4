// Package merge lands one branch on another without checking either out, and can finish the job after a crash.
//
// Start from a [Repo], which needs only the path of the git directory. [Repo.Squash] builds the result from objects
// alone, lets the caller judge that commit and record the intent, moves the branch by compare-and-swap, and brings the
// branch's checkouts along. The move is the commit point: [Repo.Resume] looks at the branch to learn what happened.
//
// A [Stack] lands several branches in one move, with one commit each.
//
// [Repo.Prepare], [Repo.Stat] and [Repo.Obstacles] make a dry run, and [Repo.Contains] recognises a merge that
// something else made.
//
// Nothing is stashed, and uncommitted work is never overwritten. Branches are given by their short names, and commits
// and trees by their full ids. It runs the git program, 2.38 or later.
package merge
