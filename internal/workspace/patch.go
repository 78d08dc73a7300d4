package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"lodestar/internal/gitcmd"
)

// FileStatus says what a change did to a file.
type FileStatus string

// The statuses of a file. A file that became a link, or the reverse, is modified.
const (
	FileAdded    FileStatus = "added"
	FileModified FileStatus = "modified"
	FileDeleted  FileStatus = "deleted"
	FileRenamed  FileStatus = "renamed"
)

// ChangedFile is one file of a change.
type ChangedFile struct {
	Path string `json:"path"`
	// OldPath is set for a file that was renamed.
	OldPath string     `json:"old_path,omitempty"`
	Status  FileStatus `json:"status"`
	// Added and Removed count lines. They are 0 for a binary file.
	Added   int  `json:"added"`
	Removed int  `json:"removed"`
	Binary  bool `json:"binary,omitempty"`
}

// plainDiff returns git and the arguments that compare the two sides of a change in one way, whatever the user's
// settings. format has the flags that say what to print.
func (w *Workspace) plainDiff(change Change, paths []string, format ...string) (gitcmd.Git, []string) {
	git := w.Git().WithEnv("GIT_DIFF_OPTS=", "GIT_LITERAL_PATHSPECS=1").WithConfig(
		"core.quotePath=false", "diff.suppressBlankEmpty=false", "core.attributesFile="+os.DevNull)
	flags := []string{
		"diff-tree", "-r", "--find-renames", "-l1000", "--diff-algorithm=myers", "--indent-heuristic", "--no-color",
		"--no-ext-diff", "--no-textconv", "--ignore-submodules=none",
	}
	return git, slices.Concat(flags, format, []string{"--end-of-options", change.Base, change.Head, "--"}, paths)
}

// ChangedFiles lists the files of a change, in the order of its patch. Any paths limit it to those files and
// directories, and start at the top of the repository.
func (w *Workspace) ChangedFiles(ctx context.Context, change Change, paths []string) ([]ChangedFile, error) {
	files := []ChangedFile{}
	if change.Base == change.Head {
		return files, nil
	}
	git, args := w.plainDiff(change, paths, "-z", "--raw", "--numstat")
	fields, err := git.Fields(ctx, args...)
	if err != nil {
		return nil, fmt.Errorf("list changed files: %w", err)
	}
	// Git prints the status of every file, and then the counts of every file.
	for len(fields) > 0 && strings.HasPrefix(fields[0], ":") {
		var file ChangedFile
		file, fields = cutStatus(fields)
		files = append(files, file)
	}
	for i := range files {
		fields, err = cutCounts(fields, &files[i])
		if err != nil {
			return nil, fmt.Errorf("count the changed lines of %q: %w", files[i].Path, err)
		}
	}
	return files, nil
}

// cutStatus reads ":<mode> <mode> <id> <id> <status>" and the path that follows, or the two paths of a rename.
func cutStatus(fields []string) (file ChangedFile, rest []string) {
	file = ChangedFile{Path: fields[1], Status: FileModified}
	switch strings.Fields(fields[0])[4][0] {
	case 'A':
		file.Status = FileAdded
	case 'D':
		file.Status = FileDeleted
	case 'R':
		return ChangedFile{Path: fields[2], OldPath: fields[1], Status: FileRenamed}, fields[3:]
	}
	return file, fields[2:]
}

// cutCounts reads "<added>\t<removed>\t<path>" into file. The two paths of a rename are fields of their own.
func cutCounts(fields []string, file *ChangedFile) (rest []string, err error) {
	counts := strings.SplitN(fields[0], "\t", 3)
	rest = fields[1:]
	if file.Status == FileRenamed {
		rest = fields[3:]
	}
	if counts[0] == "-" {
		file.Binary = true
		return rest, nil
	}
	file.Added, err = strconv.Atoi(counts[0])
	if err != nil {
		return nil, err
	}
	file.Removed, err = strconv.Atoi(counts[1])
	return rest, err
}

// Patch returns a change as a unified diff of at most limit bytes. A longer one is cut at the end of a line, and the
// rest is never read.
func (w *Workspace) Patch(
	ctx context.Context, change Change, paths []string, limit int,
) (patch string, truncated bool, err error) {
	if change.Base == change.Head {
		return "", false, nil
	}
	git, args := w.plainDiff(change, paths, "--patch", "--unified=3", "--abbrev=12")
	var stderr strings.Builder
	cmd := git.Command(ctx, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return "", false, err
	}
	if err := cmd.Start(); err != nil {
		return "", false, fmt.Errorf("run git diff-tree: %w", err)
	}
	text, readErr := io.ReadAll(io.LimitReader(stdout, int64(limit)+1))
	// Closing the pipe ends a git that has more to say.
	closeErr := stdout.Close()
	waitErr := cmd.Wait()
	if len(text) > limit {
		return string(text[:bytes.LastIndexByte(text[:limit], '\n')+1]), true, nil
	}
	if err := errors.Join(readErr, closeErr, waitErr); err != nil {
		return "", false, fmt.Errorf("run git diff-tree: %w: %s", err, strings.TrimSpace(stderr.String()))
	}
	return string(text), false, nil
}
