package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"lodestar/internal/apikey"
	"lodestar/internal/textfile"
	"lodestar/internal/worker/permit"
)

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"the first line to show, from 1"`
	Limit  int    `json:"limit,omitempty" jsonschema:"how many lines to show"`
}

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

type editArgs struct {
	Path string `json:"path"`
	Old  string `json:"old" jsonschema:"the exact text to replace, without line numbers"`
	New  string `json:"new"`
	All  bool   `json:"all,omitempty" jsonschema:"replace every occurrence; otherwise there has to be exactly one"`
}

// Files returns the tools read, write and edit. redact is what hides keys from the model.
func (w *Worktree) Files(redact func(string) string) []Tool {
	read := func(a readArgs) (Action, error) {
		return w.onPath(a.Path, func(_ context.Context, name string) (string, error) { return w.show(name, a) })
	}
	write := func(a writeArgs) (Action, error) {
		if strings.HasSuffix(a.Path, "/") {
			return Action{}, fmt.Errorf("%s names a directory: write a file in it, and it is made", a.Path)
		}
		return w.onPath(a.Path, func(_ context.Context, name string) (string, error) {
			return w.replace(name, a.Content, redact)
		})
	}
	edit := func(a editArgs) (Action, error) {
		return w.onPath(a.Path, func(_ context.Context, name string) (string, error) { return w.edit(name, a) })
	}
	return []Tool{
		define("read", "Read a text file, with line numbers.", permit.Path, permit.Allow, read),
		define("write", "Create a file and its directories, or replace all of one.", permit.Path, permit.Allow, write),
		define("edit", "Replace a piece of text in a file.", permit.Path, permit.Allow, edit),
	}
}

func (w *Worktree) onPath(given string, run func(ctx context.Context, name string) (string, error)) (Action, error) {
	name, alias, err := w.resolve(given)
	return Action{
		Request: permit.Request{Subject: cmp.Or(name, given), Alias: alias},
		Run:     func(ctx context.Context, _ func(string)) (string, error) { return run(ctx, name) },
	}, err
}

func (w *Worktree) lines(name string) ([]string, error) {
	data, err := w.read(name)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if text == "" {
		return nil, nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n"), nil
}

func (w *Worktree) show(name string, a readArgs) (string, error) {
	lines, err := w.lines(name)
	if err != nil || len(lines) == 0 {
		return "The file is empty.", err
	}
	first := max(a.Offset, 1)
	if first > len(lines) {
		return "", fmt.Errorf("%s has only %d lines", name, len(lines))
	}
	lines = lines[first-1:]
	if a.Limit <= 0 {
		a.Limit = len(lines)
	}
	var shown strings.Builder
	for i, line := range lines[:min(a.Limit, len(lines))] {
		fmt.Fprintf(&shown, "%d\t%s\n", first+i, line)
	}
	if more := len(lines) - a.Limit; more > 0 {
		fmt.Fprintf(&shown, "[%d more lines, from offset %d]", more, first+a.Limit)
	}
	return shown.String(), nil
}

// replace writes a file. One that was text keeps its line ends and, if the content allows, its encoding.
func (w *Worktree) replace(name, content string, redact func(string) string) (string, error) {
	data := []byte(content)
	if before, err := w.read(name); err == nil {
		if text, encode, err := textfile.Verbatim(before); err == nil {
			// The file may be the only place where its owner keeps the key.
			if strings.Contains(content, apikey.Withheld) && redact(text) != text {
				return "", fmt.Errorf("%s holds a key where you read %s, and this would destroy it: "+
					"use edit on the text around it", name, apikey.Withheld)
			}
			content = textfile.WithLineEnds(content, text)
			data, err = encode(content)
			if err != nil {
				data = []byte(content)
			}
		}
	}
	return fmt.Sprintf("Wrote %d bytes to %s.", len(data), name), w.write(name, data)
}

func (w *Worktree) edit(name string, a editArgs) (string, error) {
	if a.Old == "" {
		return "", errors.New("old is empty: to create a file, use write")
	}
	data, err := w.read(name)
	if err != nil {
		return "", err
	}
	text, encode, err := textfile.Verbatim(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	edited, found := replaceAll(text, a.Old, a.New)
	if found == 0 {
		return "", fmt.Errorf("%s does not hold that text: read it again, and mind the spaces", name)
	} else if found > 1 && !a.All {
		return "", fmt.Errorf("%s holds that text %d times: give more of its surroundings, or set all", name, found)
	}
	data, err = encode(edited)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return fmt.Sprintf("Edited %s; replacements: %d.", name, found), w.write(name, data)
}
