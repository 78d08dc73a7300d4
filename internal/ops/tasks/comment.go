package tasks

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/ops/messages"
	"lodestar/internal/phrase"
	"lodestar/internal/workspace"
)

// ReadComments reads comments that are written as PATH:LINE:TEXT, and adds to each its code in a commit. It refuses
// one that names no line of that commit.
func ReadComments(c *ops.Call, commit string, given []string) ([]messages.Comment, error) {
	if len(given) == 0 {
		return nil, nil
	}
	if commit == "" {
		return nil, ops.Refuse(ops.InvalidInput, "the task recorded no commit to comment on: put it all in the reason")
	}
	tree, err := c.Workspace().TreeOf(c.Ctx, commit)
	if err != nil {
		return nil, err
	}
	comments := make([]messages.Comment, len(given))
	for i, text := range given {
		comments[i], err = readComment(c, commit, tree, text)
		if err != nil {
			return nil, err
		}
	}
	return comments, nil
}

// readComment takes the first reading of a comment whose path is a file of the work.
func readComment(c *ops.Call, commit, tree, given string) (messages.Comment, error) {
	readings := commentReadings(given)
	if len(readings) == 0 {
		return messages.Comment{}, ops.Refuse(ops.InvalidInput, "the comment %.80q is not written as PATH:LINE:TEXT", given)
	}
	for _, comment := range readings {
		content, found, err := c.Workspace().FileAt(c.Ctx, tree, comment.Path)
		if err != nil {
			return comment, err
		}
		if found {
			return withCode(comment, content)
		}
	}
	const message = "cannot comment on %q: the task's commit %s has no such file (paths start at the repository's root)"
	return messages.Comment{}, ops.Refuse(ops.InvalidInput, message, readings[0].Path, phrase.Short(commit))
}

// commentReadings lists every way to read PATH:LINE:TEXT, since the path and the text may both hold colons.
func commentReadings(given string) []messages.Comment {
	var readings []messages.Comment
	parts := strings.Split(given, ":")
	for i := 1; i < len(parts)-1; i++ {
		line, err := strconv.Atoi(parts[i])
		if err != nil {
			continue
		}
		file := path.Clean(strings.Join(parts[:i], ":"))
		text := strings.TrimSpace(strings.Join(parts[i+1:], ":"))
		readings = append(readings, messages.Comment{Path: file, Line: line, Text: text})
	}
	return readings
}

// withCode checks a comment against its file, and quotes its line, which it marks, between the neighbouring ones.
func withCode(comment messages.Comment, content []byte) (messages.Comment, error) {
	const neighbours, longestLine = 2, 200
	place := fmt.Sprintf("%s:%d", comment.Path, comment.Line)
	if comment.Text == "" {
		return comment, ops.Refuse(ops.InvalidInput, "the comment on %q is empty", place)
	}
	if workspace.IsBinary(content) {
		return comment, ops.Refuse(ops.InvalidInput, "cannot comment on %q: the file is binary, so use the reason", place)
	}
	var code strings.Builder
	count := 0
	for line := range strings.Lines(string(content)) {
		count++
		if count < comment.Line-neighbours || count > comment.Line+neighbours {
			continue
		}
		mark := " "
		if count == comment.Line {
			mark = ">"
		}
		line = strings.ToValidUTF8(strings.TrimRight(line, "\r\n"), "\uFFFD")
		fmt.Fprintf(&code, "%s %4d | %.*s\n", mark, count, longestLine, line)
	}
	if comment.Line < 1 || comment.Line > count {
		const message = "cannot comment on %q: the file has %s in the task's commit"
		return comment, ops.Refuse(ops.InvalidInput, message, place, phrase.Count(count, "line"))
	}
	comment.Code = code.String()
	return comment, checkLength("comment", comment.Text)
}
