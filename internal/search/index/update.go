package index

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"lodestar/internal/search/corpus"
	"lodestar/internal/search/symbol"
	"lodestar/internal/search/words"
)

// Doc is a blob in the index. The zero value stands for one that is not there yet.
type Doc struct {
	ID int64
	// Length counts its terms. It is 0 for a file that is not worth searching.
	Length int
}

// key includes the syntax, since that decides how the same content is cut.
func key(file corpus.File) string { return file.Blob + " " + string(symbol.SyntaxOf(file.Path)) }

// Update adds the blobs that the index lacks, and returns a Doc for each of the corpus's files, with the number added.
// Once patience is done it adds no more and returns what there is. What it has added stays, however it ends.
func (x *Index) Update(ctx, patience context.Context, c *corpus.Corpus) (docs []Doc, added int, err error) {
	known, err := x.docs()
	if err != nil {
		return nil, 0, err
	}
	missing := slices.DeleteFunc(slices.Clone(c.Files), func(file corpus.File) bool { return known[key(file)].ID != 0 })
	added, err = x.addAll(ctx, patience, c, missing)
	if err != nil && (!errors.Is(err, patience.Err()) || ctx.Err() != nil) {
		return nil, 0, err
	}
	if len(missing) > 0 {
		known, err = x.docs()
		if err != nil {
			return nil, 0, err
		}
	}
	for _, file := range c.Files {
		docs = append(docs, known[key(file)])
	}
	if added > 0 && patience.Err() == nil {
		if err := x.prune(patience, known, docs); !errors.Is(err, patience.Err()) {
			return docs, added, err
		}
	}
	return docs, added, ctx.Err()
}

// addAll commits in batches. One that has begun is finished, so it has to be short beside any patience: a search that
// was killed in its first would leave the next where it started itself.
func (x *Index) addAll(ctx, patience context.Context, c *corpus.Corpus, files []corpus.File) (added int, err error) {
	const mostFiles, mostBytes = 400, 4 << 20
	for some := range slices.Chunk(files, mostFiles) {
		batches, err := c.Batches(ctx, some, mostBytes)
		if err != nil {
			return added, err
		}
		for _, batch := range batches {
			if err := x.write(patience, func(tx *sql.Tx) error {
				n, err := add(ctx, tx, c, batch)
				added += n
				return err
			}); err != nil {
				return added, err
			}
		}
	}
	return added, nil
}

func (x *Index) docs() (map[string]Doc, error) {
	known := map[string]Doc{}
	var key string
	var doc Doc
	return known, x.each("SELECT key, id, length FROM blobs", nil, []any{&key, &doc.ID, &doc.Length}, func() error {
		known[key] = doc
		return nil
	})
}

// add looks again at what is missing, so that processes which start together share the work instead of repeating it.
func add(ctx context.Context, tx *sql.Tx, c *corpus.Corpus, batch []corpus.File) (int, error) {
	var files []corpus.File
	for _, file := range batch {
		var found int
		if err := tx.QueryRow("SELECT count(*) FROM blobs WHERE key = ?", key(file)).Scan(&found); err != nil {
			return 0, err
		}
		isTwin := func(other corpus.File) bool { return other.Blob == file.Blob && key(other) == key(file) }
		if found == 0 && !slices.ContainsFunc(files, isTwin) {
			files = append(files, file)
		}
	}
	texts, err := c.Read(ctx, files)
	if err != nil {
		return 0, err
	}
	entries := make([]entry, len(files))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(files)) {
		workers.Go(func() {
			splitter := words.Splitter{}
			for i := int(next.Add(1)) - 1; i < len(files); i = int(next.Add(1)) - 1 {
				entries[i] = analyse(splitter, files[i].Path, texts[i])
			}
		})
	}
	workers.Wait()
	for i, e := range entries {
		var id int64
		row := tx.QueryRow("INSERT INTO blobs (key, length) VALUES (?, ?) RETURNING id", key(files[i]), e.length)
		if err := row.Scan(&id); err != nil {
			return 0, err
		}
		if _, err := tx.Exec("INSERT INTO symbols VALUES (?, ?)", id, e.symbols); err != nil {
			return 0, err
		}
		entries[i].id = id
	}
	// FTS5 writes a segment whenever another kind of statement comes between, so its rows go in together.
	for _, e := range entries {
		if _, err := tx.Exec("INSERT INTO words (rowid, terms) VALUES (?, ?)", e.id, e.terms); err != nil {
			return 0, err
		}
	}
	return len(files), nil
}

// entry is what is stored of a blob.
type entry struct {
	id             int64
	length         int
	symbols, terms string
}

// analyse writes each term once, as term_count_names. FTS5's own bm25() would take its statistics from every blob in
// the cache, so that a file's old versions made its words look common; with the counts at hand, a search takes them
// from one worktree.
func analyse(splitter words.Splitter, path, text string) (e entry) {
	const mostCounted, mostNames = 50, 3
	symbols := symbol.Split(symbol.SyntaxOf(path), text)
	var names, terms strings.Builder
	for i, s := range symbols {
		if i == 0 || s.Line != symbols[i-1].Line {
			names.WriteString(s.Name + " ")
		}
	}
	named := splitter.Count(names.String())
	for term, count := range splitter.Count(text) {
		e.length += count
		inText := strconv.Itoa(min(count, mostCounted))
		inNames := strconv.Itoa(min(named[term], mostNames))
		terms.WriteString(term + "_" + inText + "_" + inNames + " ")
	}
	list, _ := json.Marshal(symbols) // strings and numbers always encode
	e.symbols, e.terms = string(list), terms.String()
	return e
}

// prune bounds the index at about twice a worktree. The oldest blobs that this worktree lacks go first.
func (x *Index) prune(ctx context.Context, known map[string]Doc, live []Doc) error {
	const slack = 1000
	if len(known) <= 2*len(live)+slack {
		return nil
	}
	used := map[int64]bool{}
	for _, doc := range live {
		used[doc.ID] = true
	}
	var stale []int64
	for _, doc := range known {
		if !used[doc.ID] {
			stale = append(stale, doc.ID)
		}
	}
	slices.Sort(stale)
	ids, _ := json.Marshal(stale[:len(stale)-len(live)/2-slack/2])
	return x.write(ctx, func(tx *sql.Tx) error {
		for _, rows := range []string{"blobs WHERE id", "symbols WHERE blob", "vectors WHERE blob", "words WHERE rowid"} {
			if _, err := tx.Exec("DELETE FROM "+rows+" IN (SELECT value FROM json_each(?))", string(ids)); err != nil {
				return err
			}
		}
		return nil
	})
}
