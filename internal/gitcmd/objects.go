package gitcmd

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Entry is a file in a tree or an index, as "<mode> <id>". It is empty where there is no file.
type Entry string

// NewEntry returns the entry for a mode and an id as git prints them.
func NewEntry(mode, id string) Entry {
	if mode == "000000" {
		return ""
	}
	return Entry(mode + " " + id)
}

// IsSubmodule reports whether the entry names another repository's commit.
func (e Entry) IsSubmodule() bool { return strings.HasPrefix(string(e), "160000 ") }

// IsBlob reports whether the entry is a file or a link.
func (e Entry) IsBlob() bool { return e != "" && !e.IsSubmodule() }

// ID returns the object that the entry names.
func (e Entry) ID() string {
	_, id, _ := strings.Cut(string(e), " ")
	return id
}

// Change is one path that differs between two trees.
type Change struct {
	Path     string
	From, To Entry
}

// RawDiff has the flags with which diff-tree prints what ParseChange reads, whatever the user's settings.
func RawDiff() []string {
	return []string{"-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"}
}

// ParseChange reads one change from the two fields that diff-tree prints for it.
func ParseChange(meta, path string) Change {
	raw := strings.Fields(meta[1:]) // :<mode> <mode> <id> <id> <status>
	return Change{Path: path, From: NewEntry(raw[0], raw[2]), To: NewEntry(raw[1], raw[3])}
}

// Diff lists the paths that differ between two trees or commits. The flags are further ones for diff-tree.
func (g Git) Diff(ctx context.Context, from, to string, flags ...string) ([]Change, error) {
	args := slices.Concat([]string{"diff-tree"}, RawDiff(), flags, []string{"--end-of-options", from, to, "--"})
	fields, err := g.Fields(ctx, args...)
	if err != nil {
		return nil, fmt.Errorf("list changed files: %w", err)
	}
	changes := make([]Change, 0, len(fields)/2)
	for pair := range slices.Chunk(fields, 2) {
		changes = append(changes, ParseChange(pair[0], pair[1]))
	}
	return changes, nil
}

// EntryAt returns the file at a path of a tree or commit. It is empty if there is none, or a directory.
func (g Git) EntryAt(ctx context.Context, tree, path string) (Entry, error) {
	rows, err := g.WithEnv("GIT_LITERAL_PATHSPECS=1").Fields(ctx, "ls-tree", "-z", "--full-tree", tree, "--", path)
	if err != nil || len(rows) == 0 {
		return "", err
	}
	meta := strings.Fields(rows[0]) // <mode> <type> <id> <path>
	if meta[1] == "tree" {
		return "", nil
	}
	return NewEntry(meta[0], meta[2]), nil
}

// Blobs reads the blobs with these ids, with one process.
func (g Git) Blobs(ctx context.Context, ids []string) (map[string][]byte, error) {
	blobs := make(map[string][]byte, len(ids))
	if len(ids) == 0 {
		return blobs, nil
	}
	out, err := g.WithInput(strings.Join(ids, "\n")+"\n").Output(ctx, "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	answers := bufio.NewReader(bytes.NewReader(out))
	for _, id := range ids {
		blobs[id], err = NextBlob(answers, len(out))
		if err != nil {
			return nil, fmt.Errorf("read object %s: %w", id, err)
		}
	}
	return blobs, nil
}

// NextBlob reads one answer of cat-file --batch=%(objectsize). It skips a blob of more than limit bytes, and gives nil.
func NextBlob(answers *bufio.Reader, limit int) ([]byte, error) {
	header, err := answers.ReadString('\n')
	if err != nil {
		return nil, err
	}
	header = strings.TrimSpace(header)
	size, err := strconv.Atoi(header)
	if err != nil {
		return nil, fmt.Errorf("git answered %q", header)
	}
	withNewline := size + 1
	if size > limit {
		_, err := answers.Discard(withNewline)
		return nil, err
	}
	data := make([]byte, withNewline)
	if _, err := io.ReadFull(answers, data); err != nil {
		return nil, err
	}
	return data[:size], nil
}

// IsBinary tells binary content from text as git does, by a NUL near its start.
func IsBinary(content []byte) bool {
	const inspected = 8000
	return bytes.IndexByte(content[:min(len(content), inspected)], 0) >= 0
}

// IsAncestor reports whether ancestor is commit, or in its history.
func (g Git) IsAncestor(ctx context.Context, ancestor, commit string) (bool, error) {
	if ancestor == commit {
		return true, nil
	}
	err := g.Run(ctx, "merge-base", "--is-ancestor", "--end-of-options", ancestor, commit)
	if ExitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// MergeBase returns the best common ancestor of two commits, or "" if they have none.
func (g Git) MergeBase(ctx context.Context, a, b string) (string, error) {
	if a == b {
		return a, nil
	}
	base, err := g.Line(ctx, "merge-base", "--end-of-options", a, b)
	if ExitCode(err) == 1 {
		return "", nil
	}
	return base, err
}

// HasCommit reports whether the repository has a commit by this name.
func (g Git) HasCommit(ctx context.Context, name string) (bool, error) {
	err := g.Run(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}")
	if ExitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}

// MergeTree merges two commits in the object database alone. It returns the tree as git would leave it in a checkout,
// and the paths that conflict. A merge can fail to be clean with no path to blame.
func (g Git) MergeTree(
	ctx context.Context, ours, theirs string,
) (tree string, conflicts []string, clean bool, err error) {
	// Merge drivers are named in .gitattributes. Git reads them from attr.tree since 2.43, and before from the checkout.
	fields, err := g.WithConfig("attr.tree="+ours).Fields(ctx,
		"merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
	if ExitCode(err) == 1 && len(fields) > 0 {
		return fields[0], slices.Compact(fields[1:]), false, nil
	}
	if err != nil {
		return "", nil, false, err
	}
	return fields[0], nil, true, nil
}

// TrialCommit makes a commit that only gives a tree its parents for a calculation. No ref will name it.
func (g Git) TrialCommit(ctx context.Context, tree string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "Trial", tree + "^{tree}"}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return g.WithConfig("user.name=lodestar", "user.email=lodestar@localhost").Line(ctx, args...)
}
