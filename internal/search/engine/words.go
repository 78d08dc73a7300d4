package engine

import (
	"context"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"lodestar/internal/search"
	"lodestar/internal/search/index"
	"lodestar/internal/search/words"
	"lodestar/plan"
)

// The parameters of BM25, and what a term counts for in a symbol's name and in a file's path, beside 1 in the text.
const (
	saturation   = 1.5
	lengthEffect = 0.5
	nameWeight   = 3
	pathWeight   = 1.5
)

// leastMatched is the part of the weight of all terms that a strong hit scores.
const leastMatched = 0.1

func rarity(containing, all int) float64 {
	return math.Log(1 + (float64(all-containing)+0.5)/(float64(containing)+0.5))
}

func saturated(count, relativeLength float64) float64 {
	return count * (saturation + 1) / (count + saturation*(1-lengthEffect+lengthEffect*relativeLength))
}

// byWords ranks files by BM25, and then the symbols within the best of them.
func (r *run) byWords(ctx context.Context) (Ranking, error) {
	ranking := Ranking{Report: search.Report{Name: search.Words, Status: search.Ran}}
	lengths := map[int64]float64{}
	var waiting int
	var total float64
	for _, doc := range r.docs {
		if doc.ID == 0 {
			waiting++
		} else if doc.Length > 0 && lengths[doc.ID] == 0 {
			lengths[doc.ID] = float64(doc.Length)
			total += float64(doc.Length)
		}
	}
	if waiting > 0 {
		ranking.Status = search.Partial
		ranking.Detail = fmt.Sprintf("%d of %d files are not indexed yet: %s", waiting, len(r.docs), indexHint)
	}
	terms := words.Query(r.Query.Title, r.Query.Body)
	scores, weighted := map[int64]float64{}, slices.Clone(terms)
	for i, term := range terms {
		postings, err := r.index.Postings(term.Text)
		if err != nil {
			return ranking, err
		}
		postings = slices.DeleteFunc(postings, func(p index.Posting) bool { return lengths[p.Doc] == 0 })
		weight := term.Weight * rarity(len(postings), len(lengths))
		weighted[i].Weight = weight
		ranking.floor += weight * leastMatched
		for _, p := range postings {
			scores[p.Doc] += weight * saturated(float64(p.Count+nameWeight*p.Names), lengths[p.Doc]*float64(len(lengths))/total)
		}
	}
	for i, byPath := range r.pathScores(terms) {
		if doc := r.docs[i]; doc.Length > 0 && !r.leftOut[r.Files[i].Path] {
			name := r.Files[i].Path
			score := (scores[doc.ID] + byPath) * directoryWeight(name)
			ranking.Hits = append(ranking.Hits, Hit{Path: name, score: score})
		}
	}
	r.favourNamed(ranking.Hits)
	ranking.Hits = r.best(slices.DeleteFunc(ranking.Hits, func(h Hit) bool { return h.score == 0 }))
	return ranking, r.pointAtSymbols(ctx, ranking.Hits, weighted)
}

// pathScores scores each file by its name and its directories. The index cannot, since one blob may have many paths.
func (r *run) pathScores(terms []words.Term) []float64 {
	containing := map[string][]int{}
	for _, term := range terms {
		containing[term.Text] = nil
	}
	splitter := words.Splitter{}
	for i, file := range r.Files {
		for term := range splitter.All(strings.TrimSuffix(file.Path, path.Ext(file.Path))) {
			if list, asked := containing[term]; asked && (len(list) == 0 || list[len(list)-1] != i) {
				containing[term] = append(list, i)
			}
		}
	}
	scores := make([]float64, len(r.Files))
	for _, term := range terms {
		weight := pathWeight * term.Weight * rarity(len(containing[term.Text]), len(r.Files))
		for _, i := range containing[term.Text] {
			scores[i] += weight
		}
	}
	return scores
}

// directoryWeight marks down what a project keeps but seldom edits.
func directoryWeight(file string) float64 {
	for dir := range strings.SplitSeq(path.Dir(file), "/") {
		switch dir {
		case "vendor", "_vendor", "node_modules", "third_party":
			return 0.5
		case "testdata", "fixtures":
			return 0.8
		}
	}
	return 1
}

// favourNamed lifts the files that the task names or locks. The more files a name or a glob stands for, the less it
// says.
func (r *run) favourNamed(hits []Hit) {
	named := map[string][]int{}
	isSeparator := func(c rune) bool { return strings.ContainsRune(" \t\r\n\"'`()[]<>,;:#*", c) }
	for _, word := range strings.FieldsFunc(r.Query.Title+" "+r.Query.Body, isSeparator) {
		word = strings.TrimPrefix(strings.TrimRight(word, ".?!"), "./")
		if strings.ContainsAny(word, "./") {
			named[word] = nil
		}
	}
	locked := make([][]int, len(r.Query.Paths))
	top := 1.0
	for i, hit := range hits {
		top = max(top, hit.score)
		for tail, more := hit.Path, true; more; _, tail, more = strings.Cut(tail, "/") {
			if list, ok := named[tail]; ok {
				named[tail] = append(list, i)
			}
		}
		for j := range locked {
			if plan.Covers(r.Query.Paths[j:j+1], hit.Path) {
				locked[j] = append(locked[j], i)
			}
		}
	}
	lifts := map[int]float64{}
	for _, group := range slices.AppendSeq(locked, maps.Values(named)) {
		for _, i := range group {
			lifts[i] = max(lifts[i], top/math.Sqrt(float64(len(group))))
		}
	}
	for i, lift := range lifts {
		hits[i].score += lift
		hits[i].named = true
	}
}
