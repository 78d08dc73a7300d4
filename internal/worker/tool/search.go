package tool

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"lodestar/internal/gitcmd"
	"lodestar/internal/worker/permit"
)

type globArgs struct {
	Pattern string `json:"pattern" jsonschema:"such as **/*.go, from path"`
	Path    string `json:"path,omitempty" jsonschema:"the directory to look in; by default the worktree"`
}

type grepArgs struct {
	Pattern string `json:"pattern" jsonschema:"a regular expression in RE2's syntax; start with (?i) to ignore case"`
	Path    string `json:"path,omitempty" jsonschema:"the file or directory to look in; by default the worktree"`
	Glob    string `json:"glob,omitempty" jsonschema:"only the files that match this, such as *.go"`
}

// Search returns the tools glob and grep. grep shows nothing of a file that the rules would not let read show.
func (w *Worktree) Search(rules permit.Rules) []Tool {
	glob := func(a globArgs) (Action, error) {
		return w.onPath(a.Path, func(ctx context.Context, dir string) (string, error) { return w.glob(ctx, dir, a) })
	}
	grep := func(a grepArgs) (Action, error) {
		return w.onPath(a.Path, func(ctx context.Context, name string) (string, error) {
			return w.grep(ctx, name, a, rules)
		})
	}
	return []Tool{
		define("glob", "List the files that match a pattern, except those that git ignores.",
			permit.Path, permit.Allow, glob),
		define("grep", "Find lines in the text files that git does not ignore.", permit.Path, permit.Allow, grep),
	}
}

func (w *Worktree) glob(ctx context.Context, dir string, a globArgs) (string, error) {
	pattern, inside := w.local(cmp.Or(a.Pattern, "**"))
	if !inside {
		return "", fmt.Errorf("%s leads outside the worktree %s", a.Pattern, w.Dir)
	}
	names, err := w.list(ctx, dir, pattern)
	return cmp.Or(strings.Join(names, "\n"), "No file matches."), err
}

// list returns the files below dir whose paths from there match a pattern.
func (w *Worktree) list(ctx context.Context, dir, pattern string) ([]string, error) {
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("%q is not a glob", pattern)
	}
	if _, err := w.root.Stat(dir); err != nil {
		return nil, err
	}
	names, err := gitcmd.In(w.Dir).Fields(ctx,
		"--literal-pathspecs", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", dir)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		if !doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(name, dir+"/")) {
			return true
		}
		_, deleted := w.root.Lstat(name)
		return deleted != nil
	}), err
}

func (w *Worktree) grep(ctx context.Context, where string, a grepArgs, rules permit.Rules) (string, error) {
	const longestLine, mostFound = 400, 4 << 20
	wanted, err := regexp.Compile(a.Pattern)
	if err != nil {
		return "", err
	}
	names := []string{where}
	if info, err := w.root.Stat(where); err != nil || info.IsDir() {
		a.Glob = path.Clean(cmp.Or(a.Glob, "*"))
		if !strings.Contains(a.Glob, "/") {
			a.Glob = "**/" + a.Glob
		}
		names, err = w.list(ctx, where, a.Glob)
		if err != nil {
			return "", err
		}
	}
	var found strings.Builder
	withheld := 0
	for _, name := range names {
		if found.Len() > mostFound || ctx.Err() != nil {
			return found.String() + "[The search was stopped here: narrow it.]", ctx.Err()
		}
		resolved, _, err := w.resolve(name)
		read := permit.Request{Tool: "read", Kind: permit.Path, Subject: resolved, Alias: name, Default: permit.Allow}
		verdict, _ := rules.Decide(read)
		if err != nil || verdict != permit.Allow {
			withheld++
			continue
		}
		lines, _ := w.lines(resolved) // what is not text has no lines
		for i, line := range lines {
			if at := wanted.FindStringIndex(line); at != nil {
				if from := max(0, at[0]-longestLine/2); len(line) > longestLine {
					line = "…" + strings.ToValidUTF8(line[from:min(len(line), from+longestLine)], "") + "…"
				}
				fmt.Fprintf(&found, "%s:%d:%s\n", name, i+1, line)
			}
		}
	}
	text := cmp.Or(found.String(), "No line matches.\n")
	if withheld > 0 {
		text += fmt.Sprintf("[Files not searched, since they may not be read: %d]", withheld)
	}
	return text, nil
}
