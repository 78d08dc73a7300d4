package history

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"lodestar/internal/gitcmd"
	"lodestar/internal/search"
	"lodestar/internal/search/corpus"
	"lodestar/internal/search/words"
)

// grep ranks files by git grep: by matching lines, and by how many different words they hold. To be fair it searches
// the same files, in any case, without common words, and for a word's stem.
func grep(
	ctx context.Context, git gitcmd.Git, query search.Query, files *corpus.Corpus,
) (byLines, byWords []string, err error) {
	lines, wordCounts, asked := map[string]int{}, map[string]int{}, map[string]bool{}
	for _, token := range words.Tokens(query.Title + "\n" + query.Body) {
		word := strings.ToLower(token)
		if words.Common(word) || len(word) < 3 {
			continue
		}
		if stem := words.Stem(word); strings.HasPrefix(word, stem) {
			word = stem
		}
		if asked[word] {
			continue
		}
		asked[word] = true
		out, err := git.Output(ctx, "grep", "--no-color", "--no-recurse-submodules", "-I", "-i", "-F", "-c", "-z", "-e", word)
		if err != nil && gitcmd.ExitCode(err) != 1 {
			return nil, nil, err
		}
		for rest := string(out); rest != ""; {
			var path, count string
			path, rest, _ = strings.Cut(rest, "\x00")
			count, rest, _ = strings.Cut(rest, "\n")
			if _, searched := files.Find(path); searched {
				n, _ := strconv.Atoi(count)
				lines[path] += n
				wordCounts[path]++
			}
		}
	}
	moreLines := func(a, b string) int { return cmp.Or(lines[b]-lines[a], strings.Compare(a, b)) }
	byLines = slices.SortedFunc(maps.Keys(lines), moreLines)
	moreWords := func(a, b string) int { return cmp.Or(wordCounts[b]-wordCounts[a], moreLines(a, b)) }
	byWords = slices.SortedFunc(maps.Keys(lines), moreWords)
	return byLines, byWords, nil
}
