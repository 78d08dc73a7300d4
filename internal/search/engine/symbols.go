package engine

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"

	"lodestar/internal/search/symbol"
	"lodestar/internal/search/words"
)

// pointAtSymbols finds the symbols of each file that match best. The terms' weights include their rarity.
func (r *run) pointAtSymbols(ctx context.Context, hits []Hit, terms []words.Term) error {
	const mostWorkers = 4
	var paths []string
	for _, hit := range hits {
		paths = append(paths, hit.Path)
	}
	sources, err := r.load(ctx, paths...)
	places := map[string]int{}
	for i, term := range terms {
		places[term.Text] = i
	}
	var workers sync.WaitGroup
	count := min(runtime.GOMAXPROCS(0), mostWorkers)
	for first := range count {
		workers.Go(func() {
			m := matcher{terms, places, map[string]tokenMatch{}, make([]float64, len(terms))}
			for i := first; i < len(hits); i += count {
				if s := sources[hits[i].Path]; s != nil {
					hits[i].Lines = m.bestOf(s)
				}
			}
		})
	}
	workers.Wait()
	return err
}

// matcher scores symbols by BM25. It splits each different token once, since that is most of a warm search's work.
type matcher struct {
	terms  []words.Term
	places map[string]int
	known  map[string]tokenMatch
	counts []float64
}

// tokenMatch says how many terms a token has, and which of the query's are among them.
type tokenMatch struct {
	length int
	places []int
}

// bestOf returns the first lines of a file's best symbols. A file that only its path matched gets its first symbols.
func (m *matcher) bestOf(s *source) (lines []int) {
	const most = 4
	scores := map[int]float64{}
	for _, sym := range s.symbols {
		if score := m.score(sym, s.lines); score > 0 {
			scores[sym.Start] = score
		}
	}
	if len(scores) > 0 {
		return bestLines(scores, most)
	}
	for _, sym := range s.symbols[:min(len(s.symbols), most)] {
		lines = append(lines, sym.Start)
	}
	return lines
}

func (m *matcher) score(sym symbol.Symbol, lines []string) (score float64) {
	const usualLength = 100
	clear(m.counts)
	// A name counts by itself too, and the more so the more of it the task has spelt out.
	nameLength, matched := m.count(sym.Name), 0.0
	for i, count := range m.counts {
		score += m.terms[i].Weight * min(count, 1)
		matched += count
	}
	score *= matched / float64(max(nameLength, 1))
	length := nameLength + m.count(sym.Text(lines))
	for i, count := range m.counts {
		score += m.terms[i].Weight * saturated(count, float64(length)/usualLength)
	}
	return score
}

func (m *matcher) count(text string) (length int) {
	for _, token := range words.Tokens(text) {
		match, known := m.known[token]
		if !known {
			for _, term := range words.Terms(token) {
				match.length++
				if place, asked := m.places[term]; asked {
					match.places = append(match.places, place)
				}
			}
			m.known[token] = match
		}
		length += match.length
		for _, place := range match.places {
			m.counts[place]++
		}
	}
	return length
}

// bestLines returns a few lines by score, without those that are far behind the first.
func bestLines(scores map[int]float64, most int) []int {
	lines := linesByScore(scores)
	behind := slices.IndexFunc(lines, func(line int) bool { return scores[line] < scores[lines[0]]/3 })
	if behind > 0 {
		lines = lines[:behind]
	}
	return lines[:min(len(lines), most)]
}

// linesByScore returns the lines with the best first. Of two with one score, the earlier comes first.
func linesByScore(scores map[int]float64) []int {
	bestFirst := func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) }
	return slices.SortedFunc(maps.Keys(scores), bestFirst)
}
