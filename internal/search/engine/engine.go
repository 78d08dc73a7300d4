// Package engine answers a request for context: it runs the retrievers on an up-to-date index, and fuses what they
// find.
package engine

import (
	"context"
	"slices"
	"strings"
	"sync"

	"lodestar/internal/search"
	"lodestar/internal/search/corpus"
	"lodestar/internal/search/embed"
	"lodestar/internal/search/index"
	"lodestar/internal/search/symbol"
)

// depth is the most files that a retriever ranks.
const depth = 30

// Hit is a file that a retriever found.
type Hit struct {
	Path string
	// Lines point at the symbols that matter, the best first.
	Lines []int
	score float64
	// named is set if the task names or locks the file.
	named bool
}

// Ranking is one retriever's files, the best first.
type Ranking struct {
	search.Report
	Hits []Hit
	// floor is the score below which a hit matches too little of the task to count as strong.
	floor float64
}

// Found is the outcome of a search, before it is fitted to a budget.
type Found struct {
	Rankings []Ranking
	// Fused holds the files of all rankings, the best first.
	Fused  []Fused
	Corpus *corpus.Corpus
	// Private says that the shared index could not be written.
	Private bool

	indexed int
	layers  []search.Layer
	chunks  []search.Chunk
}

// Pack fits what was found, and the caller's layers, into the request's budget.
func (f *Found) Pack(req search.Request) search.Result {
	var layers []search.Layer
	for _, layer := range slices.Concat(req.Layers, f.layers) {
		if i := slices.IndexFunc(layers, func(l search.Layer) bool { return l.Name == layer.Name }); i >= 0 {
			layers[i].Text += "\n\n" + layer.Text
		} else {
			layers = append(layers, layer)
		}
	}
	res := search.Pack(req.Budget, layers, f.chunks)
	for _, ranking := range f.Rankings {
		res.Retrievers = append(res.Retrievers, ranking.Report)
	}
	res.Files, res.Indexed = len(f.Corpus.Files), f.indexed
	return res
}

// run is one search.
type run struct {
	search.Request
	*corpus.Corpus
	index *index.Index
	// docs lies parallel to Files.
	docs []index.Doc
	// leftOut holds the paths that no retriever ranks.
	leftOut map[string]bool

	mu     sync.Mutex
	loaded map[string]*source
}

// source is a file that has been read.
type source struct {
	lines   []string
	symbols []symbol.Symbol
}

// at returns the symbol that holds a line, or the next one.
func (s *source) at(line int) symbol.Symbol {
	i, _ := slices.BinarySearchFunc(s.symbols, line, func(s symbol.Symbol, line int) int { return s.End - line })
	return s.symbols[min(i, len(s.symbols)-1)]
}

// Search runs the retrievers. One that fails says so in its report, and the others still answer. Code is sent to no
// endpoint but the one given.
func Search(ctx context.Context, req search.Request, endpoint embed.Endpoint) (found Found, err error) {
	patience := ctx
	if req.TimeLimit > 0 {
		var cancel context.CancelFunc
		patience, cancel = context.WithTimeoutCause(ctx, req.TimeLimit, errOutOfTime)
		defer cancel()
	}
	var files *corpus.Corpus
	if req.Commit != "" {
		files, err = corpus.OfCommit(ctx, req.Dir, req.Commit)
	} else {
		files, err = corpus.OfWorktree(ctx, req.Dir)
	}
	if err != nil {
		return found, err
	}
	err = index.With(ctx, req.Cache, func(x *index.Index) (err error) {
		r := &run{Request: req, Corpus: files, index: x, leftOut: leftOutFiles(req), loaded: map[string]*source{}}
		found = Found{Corpus: files, Private: x.Private}
		r.docs, found.indexed, err = x.Update(ctx, patience, files)
		if err != nil {
			return err
		}
		found.Rankings, err = r.retrieve(ctx, patience, endpoint)
		if err != nil {
			return err
		}
		counted := found.Rankings
		if req.OnlyStrong {
			counted = withoutWeak(counted)
		}
		found.Fused = fuse(counted)
		rules := r.rules(ctx, found.Fused)
		found.chunks, err = r.chunks(ctx, found.Fused, rules)
		if err != nil {
			return err
		}
		found.layers, err = r.layers(ctx, rules)
		return err
	})
	return found, err
}

// retrieve fails only if the repository or the index does.
func (r *run) retrieve(ctx, patience context.Context, endpoint embed.Endpoint) ([]Ranking, error) {
	words, err := r.byWords(ctx)
	if err != nil {
		return nil, err
	}
	var structure Ranking
	var others sync.WaitGroup
	others.Go(func() { structure = r.byStructure(patience, words.Hits) })
	meaning, err := r.byMeaning(patience, endpoint)
	others.Wait()
	return []Ranking{words, structure, meaning}, err
}

// load reads files with their symbols. It leaves out a path that is not searched, or has no text.
func (r *run) load(ctx context.Context, paths ...string) (map[string]*source, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var files []corpus.File
	var docs []index.Doc
	for _, path := range paths {
		if i, ok := r.Find(path); ok && r.loaded[path] == nil && r.docs[i].Length > 0 {
			files = append(files, r.Files[i])
			docs = append(docs, r.docs[i])
		}
	}
	texts, err := r.Read(ctx, files)
	if err != nil {
		return nil, err
	}
	for i, file := range files {
		symbols, err := r.index.Symbols(docs[i].ID)
		if err != nil {
			return nil, err
		}
		if len(symbols) > 0 {
			r.loaded[file.Path] = &source{strings.Split(texts[i], "\n"), symbols}
		}
	}
	sources := map[string]*source{}
	for _, path := range paths {
		if s := r.loaded[path]; s != nil {
			sources[path] = s
		}
	}
	return sources, nil
}

// best sorts hits, and keeps the first few. Ties go by path, so that a search is repeatable.
func (r *run) best(hits []Hit) []Hit {
	hits = slices.DeleteFunc(hits, func(h Hit) bool { return r.leftOut[h.Path] })
	slices.SortFunc(hits, func(a, b Hit) int { return byScore(a.score, b.score, a.Path, b.Path) })
	return hits[:min(len(hits), depth)]
}
