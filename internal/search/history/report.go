package history

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"lodestar/internal/search"
	"lodestar/internal/search/engine"
)

// Report is the outcome of a measurement.
type Report struct {
	Commits int `json:"commits"`
	// Changed counts the files that there were to find.
	Changed int `json:"changed_files"`
	// Rows holds the fused ranking, each retriever that ran, and the baselines.
	Rows []Row `json:"rankings"`
	// Problems holds each different thing that went wrong with a retriever.
	Problems []string `json:"problems,omitempty"`
}

// Row is how one way of ranking did.
type Row struct {
	Name string `json:"name"`
	// Found counts the changed files in its top. Recall is their part of a commit's, averaged over the commits.
	Found  int     `json:"found"`
	Recall float64 `json:"recall"`
	// Share is a retriever's part of the fused scores of the files that fusion found. Alone counts those of them that
	// no other retriever had in its top.
	Share float64 `json:"share,omitempty"`
	Alone int     `json:"alone,omitempty"`
}

// The names of the rows that are not retrievers.
const (
	Fused       = "fused"
	GrepByLines = "git grep, by lines"
	GrepByWords = "git grep, by words"
)

// tally adds up commits. Its rows hold sums until report divides them.
type tally struct{ sums Report }

func (t *tally) row(name string) *Row {
	if !slices.ContainsFunc(t.sums.Rows, func(r Row) bool { return r.Name == name }) {
		t.sums.Rows = append(t.sums.Rows, Row{Name: name})
	}
	return &t.sums.Rows[slices.IndexFunc(t.sums.Rows, func(r Row) bool { return r.Name == name })]
}

// count credits a ranking, and returns the changed files in its top.
func (t *tally) count(name string, ranked, changed []string) []string {
	unchanged := func(path string) bool { return !slices.Contains(changed, path) }
	found := slices.DeleteFunc(ranked[:min(len(ranked), Top)], unchanged)
	row := t.row(name)
	row.Found += len(found)
	row.Recall += float64(len(found)) / float64(len(changed))
	return found
}

func (t *tally) add(changed []string, found *engine.Found, byLines, byWords []string) {
	t.sums.Commits++
	t.sums.Changed += len(changed)
	var fused []string
	for _, f := range found.Fused {
		fused = append(fused, f.Path)
	}
	fused = t.count(Fused, fused, changed)
	finders := map[string][]search.Retriever{}
	for _, ranking := range found.Rankings {
		if ranking.Status == search.Off {
			continue
		}
		problem := string(ranking.Name) + ": " + ranking.Detail
		if ranking.Status != search.Ran && !slices.Contains(t.sums.Problems, problem) {
			t.sums.Problems = append(t.sums.Problems, problem)
		}
		var paths []string
		for _, hit := range ranking.Hits {
			paths = append(paths, hit.Path)
		}
		for _, path := range t.count(string(ranking.Name), paths, changed) {
			finders[path] = append(finders[path], ranking.Name)
		}
	}
	for _, f := range found.Fused {
		if !slices.Contains(fused, f.Path) {
			continue
		}
		for name, share := range f.Shares {
			t.row(string(name)).Share += share / f.Score
		}
		if by := finders[f.Path]; len(by) == 1 {
			t.row(string(by[0])).Alone++
		}
	}
	t.count(GrepByLines, byLines, changed)
	t.count(GrepByWords, byWords, changed)
}

func (t *tally) report() Report {
	r, found := t.sums, max(t.row(Fused).Found, 1)
	for i := range r.Rows {
		r.Rows[i].Recall /= float64(r.Commits)
		r.Rows[i].Share /= float64(found)
	}
	return r
}

func (r Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d commits changed %d files. In the top %d:\n\n", r.Commits, r.Changed, Top)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	lines := []string{"ranking\tfiles\trecall\tshare\talone"}
	for _, row := range r.Rows {
		line := fmt.Sprintf("%s\t%d\t%.1f%%", row.Name, row.Found, 100*row.Recall)
		if row.Name == Fused || row.Name == GrepByLines || row.Name == GrepByWords {
			lines = append(lines, line+"\t-\t-")
		} else {
			lines = append(lines, line+fmt.Sprintf("\t%.0f%%\t%d", 100*row.Share, row.Alone))
		}
	}
	_, _ = fmt.Fprintln(table, strings.Join(lines, "\n")) // a builder does not fail
	_ = table.Flush()
	for _, problem := range r.Problems {
		text.WriteString("\nproblem with " + problem + "\n")
	}
	return text.String()
}
