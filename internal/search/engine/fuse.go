package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"lodestar/internal/search"
	"lodestar/internal/search/corpus"
)

const indexHint = "each search goes on with that, and lodestar context index finishes it"

var errOutOfTime = errors.New("out of time")

// Fused is a file with what each retriever gave to its score.
type Fused struct {
	Path   string
	Score  float64
	Shares map[search.Retriever]float64

	votes []vote
}

// vote is a retriever's choice of a line.
type vote struct {
	by    search.Retriever
	line  int
	score float64
}

// reciprocal is what a rank, from 0, is worth. The usual constant of 60 suits long lists; in short ones it would let
// two poor ranks beat a first.
func reciprocal(by search.Retriever, rank int) float64 {
	const constant = 10
	weight := 1.0
	if by == search.Structure {
		weight = 0.5 // it starts from what the words found, so it is no second opinion
	}
	return weight / float64(constant+rank+1)
}

// fuse ranks files by the sum of their reciprocal ranks.
func fuse(rankings []Ranking) (fused []Fused) {
	files := map[string]*Fused{}
	for _, ranking := range rankings {
		for rank, hit := range ranking.Hits {
			f := cmp.Or(files[hit.Path], &Fused{Path: hit.Path, Shares: map[search.Retriever]float64{}})
			worth := reciprocal(ranking.Name, rank)
			f.Score += worth
			f.Shares[ranking.Name] = worth
			files[hit.Path] = f
			for i, line := range hit.Lines {
				f.votes = append(f.votes, vote{ranking.Name, line, worth / float64(i+1)})
			}
		}
	}
	for f := range maps.Values(files) {
		fused = append(fused, *f)
	}
	slices.SortFunc(fused, func(a, b Fused) int { return byScore(a.Score, b.Score, a.Path, b.Path) })
	return fused
}

func byScore(a, b float64, aPath, bPath string) int {
	return cmp.Or(cmp.Compare(b, a), strings.Compare(aPath, bPath))
}

// chunks quotes the symbols that were voted for. Files appear in their fused order, and the further symbols of a good
// file come before the first of a poor one. Rules have a layer of their own.
func (r *run) chunks(ctx context.Context, fused []Fused, rules []corpus.File) (chunks []search.Chunk, err error) {
	var paths []string
	for _, f := range fused {
		paths = append(paths, f.Path)
	}
	sources, err := r.load(ctx, paths...)
	type scored struct {
		search.Chunk
		score float64
	}
	var all []scored
	for _, f := range fused {
		s := sources[f.Path]
		if i, _ := r.Find(f.Path); s == nil || hasCopy(rules, r.Files[i]) {
			continue
		}
		scores, voters := map[int]float64{}, map[int][]search.Retriever{}
		for _, v := range f.votes {
			start := s.at(v.line).Start
			scores[start] += v.score
			voters[start] = append(voters[start], v.by)
		}
		for i, start := range linesByScore(scores) {
			sym := s.at(start)
			chunk := search.Chunk{
				Path: f.Path, StartLine: sym.Start, EndLine: sym.End,
				Symbol: sym.Name, Text: sym.Text(s.lines), FoundBy: slices.Compact(voters[start]),
			}
			if strings.TrimSpace(chunk.Text) != "" {
				all = append(all, scored{chunk, f.Score / (1 + float64(i)/3)})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	for _, s := range all {
		chunks = append(chunks, s.Chunk)
	}
	return chunks, err
}
