package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"lodestar/internal/lsp"
	"lodestar/internal/search"
	"lodestar/internal/search/corpus"
	"lodestar/internal/search/words"
	"lodestar/internal/settings"
)

// structure is a search along the links that one language server knows.
type structure struct {
	*run
	server *lsp.Server
	votes  votes
	// answered counts the server's answers, and refusal is its last error.
	answered int
	refusal  error
	// failure is why the search ended early.
	failure string
}

// votes holds scores by path and line.
type votes map[string]map[int]float64

func (v votes) add(path string, line int, score float64) {
	if v[path] == nil {
		v[path] = map[int]float64{}
	}
	v[path][line] += score
}

// byStructure ranks the declarations that the task names, and the code that uses, or is used by, those and the
// symbols that the words found.
func (r *run) byStructure(patience context.Context, seeds []Hit) Ranking {
	const mostFiles, mostSymbols = 10, 3 // weaker links than these push better files out of the fused top
	var problems []string
	for _, name := range r.Untrusted {
		problems = append(problems, name+" is not trusted in this clone: a person can approve it with lodestar trust")
	}
	// Side by side, so that a server that hangs does not use up the time of the others.
	var asked []*structure
	var asking sync.WaitGroup
	for _, server := range r.Servers {
		if r.Commit == "" && slices.ContainsFunc(r.Files, func(f corpus.File) bool { return server.Serves(f.Path) }) {
			s := &structure{run: r, votes: votes{}}
			asked = append(asked, s)
			asking.Go(func() {
				if err := s.ask(patience, server, seeds); err != nil {
					s.failure = fmt.Sprintf("%s: %v", server.Name, err)
				}
			})
		}
	}
	asking.Wait()
	all, failed := votes{}, 0
	for _, s := range asked {
		if s.failure != "" {
			problems = append(problems, s.failure)
			failed++
		}
		for path, lines := range s.votes {
			for line, score := range lines {
				all.add(path, line, score)
			}
		}
	}
	detail := strings.Join(problems, "; ")
	ranking := Ranking{Report: search.Report{Name: search.Structure, Status: search.Ran, Detail: detail}}
	for path, lines := range all {
		hit := Hit{Path: path, Lines: bestLines(lines, mostSymbols)}
		for _, line := range slices.Sorted(maps.Keys(lines)) {
			hit.score += lines[line]
		}
		ranking.Hits = append(ranking.Hits, hit)
	}
	ranking.Hits = r.best(ranking.Hits)[:min(len(ranking.Hits), mostFiles)]
	switch {
	case len(problems) > 0 && (len(asked) > failed || len(ranking.Hits) > 0):
		ranking.Status = search.Partial
	case len(problems) > 0:
		ranking.Status = search.Failed
	case len(r.Servers) == 0:
		ranking.Status, ranking.Detail = search.Off, "no language server is set in language_servers"
	case r.Commit != "":
		ranking.Status, ranking.Detail = search.Off, "the code is in no worktree, which a language server needs"
	case len(asked) == 0:
		ranking.Status, ranking.Detail = search.Off, "no file is for a language server"
	}
	return ranking
}

func (s *structure) ask(ctx context.Context, server settings.LanguageServer, seeds []Hit) (err error) {
	const mostSeeds, longest = 5, 2 * time.Minute
	ctx, cancel := context.WithTimeoutCause(ctx, longest, errOutOfTime)
	defer cancel()
	s.server, err = lsp.Start(ctx, server.Run, s.Dir)
	if err != nil {
		return err
	}
	defer s.server.Close()
	// Some servers know no project until a file of it is open.
	if i := slices.IndexFunc(seeds, func(h Hit) bool { return server.Serves(h.Path) }); i >= 0 {
		if _, err := s.open(ctx, seeds[i].Path); err != nil {
			return err
		}
	}
	for _, name := range codeNames(s.Query.Title + "\n" + s.Query.Body) {
		if err := s.followName(ctx, name); err != nil {
			return err
		}
	}
	for rank, seed := range seeds[:min(len(seeds), mostSeeds)] {
		if !server.Serves(seed.Path) {
			continue
		}
		for i, line := range seed.Lines[:min(len(seed.Lines), 2)] {
			if err := s.followSymbol(ctx, seed.Path, line, 1/float64((rank+1)*(i+1))); err != nil {
				return err
			}
		}
	}
	if s.answered == 0 {
		return s.refusal
	}
	return nil
}

// tolerate passes over a refused request, as for a file outside the build. A server that refuses all has failed.
func (s *structure) tolerate(err error) error {
	if _, refused := errors.AsType[*lsp.Refusal](err); refused {
		s.refusal = err
		return nil
	} else if err == nil {
		s.answered++
	}
	return err
}

// open returns nil for a file that is not searched.
func (s *structure) open(ctx context.Context, path string) (*source, error) {
	sources, err := s.load(ctx, path)
	if file := sources[path]; file != nil {
		s.server.Open(path, strings.Join(file.lines, "\n"))
	}
	return sources[path], err
}

// vote spreads a weight over places. A link that many files share says little about each.
func (s *structure) vote(weight float64, places ...lsp.Place) {
	lines := map[string][]int{}
	for _, place := range places {
		if i, ok := s.Find(place.Path); ok && s.docs[i].Length > 0 {
			lines[place.Path] = append(lines[place.Path], place.Line)
		}
	}
	for path, own := range lines {
		for _, line := range own {
			s.votes.add(path, line, weight/math.Sqrt(float64(len(lines)))/float64(len(own)))
		}
	}
}

// codeNames returns the words of a task that look like identifiers.
func codeNames(text string) (names []string) {
	const most = 8
	for at, token := range words.Tokens(text) {
		before, after := text[:at], text[at+len(token):]
		marked := strings.HasSuffix(before, "`") || strings.HasPrefix(after, "`") || strings.HasPrefix(after, "(") ||
			strings.HasSuffix(before, ".") && strings.ToLower(token) != token
		if (marked || len(words.Parts(token)) > 1) && len(token) > 2 && len(names) < most && !slices.Contains(names, token) {
			names = append(names, token)
		}
	}
	return names
}

// followName votes for the declarations of a name, and for their uses.
func (s *structure) followName(ctx context.Context, name string) error {
	const mostFollowed = 3
	symbols, err := s.server.Symbols(ctx, name)
	var declared []lsp.Place
	for _, symbol := range symbols {
		if symbol.Name[strings.LastIndexAny(symbol.Name, ".:/")+1:] == name {
			declared = append(declared, symbol.Place)
		}
	}
	s.vote(2, declared...)
	if err := s.tolerate(err); err != nil {
		return err
	}
	for _, place := range declared[:min(len(declared), mostFollowed)] {
		if err := s.followUses(ctx, place, name, 1/float64(len(declared))); err != nil {
			return err
		}
	}
	return nil
}

// followUses votes for the uses of a name that is declared on a line.
func (s *structure) followUses(ctx context.Context, at lsp.Place, name string, weight float64) error {
	file, err := s.open(ctx, at.Path)
	if file == nil || at.Line < 1 || at.Line > len(file.lines) {
		return err
	}
	for offset, token := range words.Tokens(file.lines[at.Line-1]) {
		if token == name {
			at.Column = lsp.Column(file.lines[at.Line-1][:offset])
			uses, err := s.server.References(ctx, at)
			s.vote(weight, uses...)
			return s.tolerate(err)
		}
	}
	return nil
}

// followSymbol votes for a symbol, for its uses, and for the declarations of what it calls.
func (s *structure) followSymbol(ctx context.Context, path string, line int, weight float64) error {
	const mostCalls = 10
	file, err := s.open(ctx, path)
	if file == nil {
		return err
	}
	sym := file.at(line)
	name := sym.Name[strings.LastIndexByte(sym.Name, '.')+1:]
	if err := s.followUses(ctx, lsp.Place{Path: path, Line: sym.Line}, name, weight); err != nil {
		return err
	}
	var called []lsp.Place
	seen := map[string]bool{name: true}
	for n := sym.Start; n <= min(sym.End, len(file.lines)); n++ {
		text := file.lines[n-1]
		for offset, token := range words.Tokens(text) {
			if !strings.HasPrefix(text[offset+len(token):], "(") || seen[token] || len(seen) > mostCalls {
				continue
			}
			seen[token] = true
			places, err := s.server.Definitions(ctx, lsp.Place{Path: path, Line: n, Column: lsp.Column(text[:offset])})
			if err := s.tolerate(err); err != nil {
				return err
			}
			called = append(called, places...)
		}
	}
	s.vote(weight/2, called...)
	if s.answered > 0 {
		s.vote(weight, lsp.Place{Path: path, Line: line})
	}
	return nil
}
