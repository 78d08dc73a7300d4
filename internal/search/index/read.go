package index

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"lodestar/internal/search/symbol"
)

// Posting says how often a blob holds a term, and how many of its symbols are named with it.
type Posting struct {
	Doc          int64
	Count, Names int
}

// Postings returns the blobs that hold a term, of every worktree.
func (x *Index) Postings(term string) (postings []Posting, err error) {
	var token, docs string
	const query = "SELECT term, group_concat(doc) FROM postings WHERE term >= ? AND term <= ? GROUP BY term"
	err = x.each(query, []any{term + "_0", term + "_:"}, []any{&token, &docs}, func() error {
		count, names, _ := strings.Cut(strings.TrimPrefix(token, term+"_"), "_")
		var p Posting
		var countErr, namesErr, docErr error
		p.Count, countErr = strconv.Atoi(count)
		p.Names, namesErr = strconv.Atoi(names)
		for doc := range strings.SplitSeq(docs, ",") {
			p.Doc, docErr = strconv.ParseInt(doc, 10, 64)
			postings = append(postings, p)
		}
		if errors.Join(countErr, namesErr, docErr) != nil {
			return errDamaged
		}
		return nil
	})
	return postings, err
}

// Symbols returns a blob's symbols, or none if it has been pruned meanwhile.
func (x *Index) Symbols(doc int64) (symbols []symbol.Symbol, err error) {
	var list []byte
	err = x.each("SELECT list FROM symbols WHERE blob = ?", []any{doc}, []any{&list}, func() error {
		if err := json.Unmarshal(list, &symbols); err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
		for _, s := range symbols {
			if s.Start < 1 || s.End < s.Start {
				return errDamaged
			}
		}
		return nil
	})
	return symbols, err
}

// Vectors holds one vector for each symbol of a blob, end to end, with a signed byte for each dimension.
type Vectors struct {
	Doc   int64
	Count int
	Data  []byte
}

// EachVectors calls visit with what a model has embedded of some blobs. Data is valid only during the call.
func (x *Index) EachVectors(model string, docs []int64, visit func(Vectors)) error {
	const query = "SELECT blob, count, data FROM vectors WHERE model = ? AND blob IN (SELECT value FROM json_each(?))"
	var v Vectors
	var data sql.RawBytes
	ids, _ := json.Marshal(docs) // numbers always encode
	return x.each(query, []any{model, string(ids)}, []any{&v.Doc, &v.Count, &data}, func() error {
		v.Data = data
		visit(v)
		return nil
	})
}

// LockEmbedding waits until no other process is embedding, so that the same code is not sent, and paid for, by each.
func (x *Index) LockEmbedding(ctx context.Context) (done func(), err error) {
	return x.lock(ctx, embedLock)
}

// PutVectors stores what a model has embedded.
func (x *Index) PutVectors(ctx context.Context, model string, all []Vectors) error {
	return x.write(ctx, func(tx *sql.Tx) error {
		for _, v := range all {
			_, err := tx.Exec("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)", v.Doc, model, v.Count, v.Data)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
