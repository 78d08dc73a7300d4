package worktree

import (
	"context"
	"fmt"
	"strings"

	"lodestar/internal/gitcmd"
)

// pending is a path whose index entry or file differs from HEAD, or that is not tracked.
type pending struct {
	// path ends in a slash for an ignored directory, and for a repository that is no submodule.
	path string
	kind pendingKind
	// head and staged are the path's entries in HEAD and in the index.
	head, staged gitcmd.Entry
	// deleted means that the index has the path and the worktree has not.
	deleted bool
	// announced means that git add --intent-to-add has named the path, without its content.
	announced bool
	// moved means that a submodule has another commit checked out than the index names, and edited that its tracked
	// files have changes.
	moved, edited bool
	// displaced means that a repository stands where the index has a file.
	displaced bool
	// hasStrays means that a submodule has untracked files.
	hasStrays bool
}

type pendingKind int

const (
	tracked pendingKind = iota
	unmerged
	untracked
	ignored
)

// listPending reads git's status, whatever the user's settings. It writes nothing and takes no lock.
func listPending(ctx context.Context, git gitcmd.Git) ([]pending, error) {
	rows, err := git.WithEnv("GIT_OPTIONAL_LOCKS=0").WithConfig("status.showUntrackedFiles=all").Fields(ctx,
		"status", "--porcelain=v2", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames",
		"--ignore-submodules=none")
	if err != nil {
		return nil, fmt.Errorf("list the changes in %q: %w", git.Dir, err)
	}
	var all []pending
	for _, row := range rows {
		switch row[0] {
		case '?':
			all = append(all, pending{path: row[2:], kind: untracked})
		case '!':
			all = append(all, pending{path: row[2:], kind: ignored})
		case 'u': // u <XY> <submodule> <4 modes> <3 ids> <path>
			fields := strings.SplitN(row, " ", 11)
			all = append(all, pending{path: fields[10], kind: unmerged, deleted: fields[6] == "000000"})
		case '1': // 1 <XY> <submodule> <3 modes> <2 ids> <path>
			fields := strings.SplitN(row, " ", 9)
			module := fields[2]
			all = append(all, pending{
				path: fields[8], kind: tracked, deleted: fields[1][1] == 'D', announced: fields[1][1] == 'A',
				head: gitcmd.NewEntry(fields[3], fields[6]), staged: gitcmd.NewEntry(fields[4], fields[7]),
				moved: module[1] == 'C', edited: module[2] == 'M', hasStrays: module[3] == 'U',
				displaced: fields[1][1] == 'T' && fields[5] == "160000",
			})
		}
	}
	return all, nil
}

// isRepository reports whether the path is a folder with a .git of its own that git would add as a submodule.
func (p pending) isRepository() bool {
	return p.displaced || p.kind == untracked && strings.HasSuffix(p.path, "/")
}

// name is the path without a final slash.
func (p pending) name() string { return strings.TrimSuffix(p.path, "/") }
