package engine

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"lodestar/internal/search"
	"lodestar/internal/search/corpus"
)

// rulesFiles lists where agent programs look for a directory's rules.
func rulesFiles() []string {
	return []string{
		"AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md", ".cursorrules",
	}
}

// rules returns the files of the project's rules, with those of the directories of the best files.
func (r *run) rules(ctx context.Context, fused []Fused) (files []corpus.File) {
	const filesWithRules = 3
	dirs := []string{"."}
	for _, f := range fused[:min(len(fused), filesWithRules)] {
		for dir := path.Dir(f.Path); !slices.Contains(dirs, dir); dir = path.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs[1:])
	for _, dir := range dirs {
		for _, name := range rulesFiles() {
			if i, ok := r.Follow(ctx, path.Join(dir, name)); ok && !hasCopy(files, r.Files[i]) {
				files = append(files, r.Files[i])
			}
		}
	}
	return files
}

func hasCopy(files []corpus.File, file corpus.File) bool {
	return slices.ContainsFunc(files, func(other corpus.File) bool { return other.Blob == file.Blob })
}

// layers returns what the files say of the project: the rules in the given ones, and what it is.
func (r *run) layers(ctx context.Context, files []corpus.File) ([]search.Layer, error) {
	rules := len(files)
	for _, name := range []string{"README.md", "README.rst", "README.txt", "README", "Readme.md", "readme.md"} {
		if i, ok := r.Follow(ctx, name); ok && len(files) == rules {
			files = append(files, r.Files[i])
		}
	}
	texts, err := r.Read(ctx, files)
	if err != nil {
		return nil, err
	}
	var quoted strings.Builder
	for i, text := range texts[:rules] {
		text = strings.TrimSpace(text)
		if text != "" && !strings.Contains(quoted.String(), ":\n"+text+"\n\n") {
			quoted.WriteString("From " + files[i].Path + ":\n" + text + "\n\n")
		}
	}
	about := opening(strings.Join(texts[rules:], "")) + r.layout()
	return []search.Layer{{Name: search.Rules, Text: quoted.String()}, {Name: search.Project, Text: about}}, nil
}

// opening returns a README's first paragraphs of prose, without badges, markup and examples.
func opening(readme string) (text string) {
	const enough, most = 300, 900
	for paragraph := range strings.SplitSeq(readme, "\n\n") {
		paragraph = strings.TrimSpace(paragraph)
		if len(text) > enough || len(text+paragraph) > most && text != "" || strings.Contains(paragraph, "```") {
			break
		}
		if paragraph != "" && !strings.ContainsAny(paragraph[:1], "<[!|") {
			text += strings.TrimLeft(paragraph, "# ") + "\n\n"
		}
	}
	return text
}

// layout names the largest directories at the top.
func (r *run) layout() string {
	const most = 20
	counts := map[string]int{}
	for _, file := range r.Files {
		if dir, _, nested := strings.Cut(file.Path, "/"); nested {
			counts[dir]++
		}
	}
	largestFirst := func(a, b string) int { return byScore(float64(counts[a]), float64(counts[b]), a, b) }
	dirs := slices.SortedFunc(maps.Keys(counts), largestFirst)
	dirs = dirs[:min(len(dirs), most)]
	if len(dirs) == 0 {
		return ""
	}
	for i, dir := range dirs {
		dirs[i] = fmt.Sprintf("%s/ (%d)", dir, counts[dir])
	}
	return "Directories, with their numbers of files: " + strings.Join(dirs, ", ")
}
