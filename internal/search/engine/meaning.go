package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"lodestar/internal/search"
	"lodestar/internal/search/corpus"
	"lodestar/internal/search/embed"
	"lodestar/internal/search/index"
)

// longestInput keeps a text, in bytes, within what common embedding models accept.
const longestInput = 3500

func clipped(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), longestInput)], "")
}

// meaning is a search by embeddings.
type meaning struct {
	*run
	endpoint embed.Endpoint
	query    embed.Vector
	// scores holds, for each blob that has been embedded, how near each of its symbols is to the query.
	scores map[int64][]float64
	// failure is why the endpoint did not embed everything.
	failure error
}

// byMeaning ranks files by their symbol that is nearest to the query. It first embeds the blobs that are new.
func (r *run) byMeaning(patience context.Context, endpoint embed.Endpoint) (Ranking, error) {
	const mostSymbols = 3
	ranking := Ranking{Report: search.Report{Name: search.Meaning}}
	if endpoint.URL == "" {
		ranking.Status, ranking.Detail = search.Off, "this clone has no lodestar.embeddings.url"
		return ranking, nil
	}
	query, err := endpoint.Embed(patience, []string{clipped(r.Query.Title + "\n" + r.Query.Body)})
	if err != nil {
		ranking.Status, ranking.Detail = search.Failed, err.Error()
		return ranking, nil //nolint:nilerr // the report has it
	}
	m := &meaning{run: r, endpoint: endpoint, query: query[0], scores: map[int64][]float64{}}
	if err := m.scoreStored(); err != nil {
		return ranking, err
	}
	if err := m.embedMissing(patience); err != nil && patience.Err() == nil {
		return ranking, err
	}
	var waiting int
	for i, doc := range r.docs {
		if scores := m.scores[doc.ID]; len(scores) > 0 {
			ranking.Hits = append(ranking.Hits, Hit{Path: r.Files[i].Path, score: slices.Max(scores)})
		} else if doc.Length > 0 {
			waiting++
		}
	}
	ranking.Status = search.Ran
	if waiting > 0 {
		ranking.Status, ranking.Detail = search.Partial, fmt.Sprintf("%d files are not embedded yet: %s", waiting, indexHint)
		if m.failure != nil && patience.Err() == nil {
			ranking.Detail = fmt.Sprintf("%d files are not embedded: %v", waiting, m.failure)
		}
	}
	ranking.Hits = r.best(slices.DeleteFunc(ranking.Hits, func(h Hit) bool { return h.score <= 0 }))
	for i, hit := range ranking.Hits {
		at, _ := r.Find(hit.Path)
		symbols, err := r.index.Symbols(r.docs[at].ID)
		if err != nil {
			return ranking, err
		}
		lines := map[int]float64{}
		for j, score := range m.scores[r.docs[at].ID] {
			if j < len(symbols) {
				lines[symbols[j].Start] = score
			}
		}
		ranking.Hits[i].Lines = bestLines(lines, mostSymbols)
	}
	return ranking, nil
}

// model names the space of the vectors. It is a digest, since an address may hold a secret.
func (m *meaning) model() string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", m.endpoint.URL, m.endpoint.Model, len(m.query)))
	return fmt.Sprintf("%x", digest[:8])
}

func (m *meaning) score(v index.Vectors) {
	if len(v.Data) == v.Count*len(m.query) {
		scores := make([]float64, 0, v.Count)
		for vector := range slices.Chunk(v.Data, len(m.query)) {
			scores = append(scores, m.query.Cosine(vector))
		}
		m.scores[v.Doc] = scores
	}
}

// missing returns a place in the corpus for each blob that has no scores.
func (m *meaning) missing() (places []int) {
	seen := map[int64]bool{}
	for i, doc := range m.docs {
		if doc.Length > 0 && m.scores[doc.ID] == nil && !seen[doc.ID] {
			places = append(places, i)
			seen[doc.ID] = true
		}
	}
	return places
}

// scoreStored scores those of the missing blobs whose vectors are in the index.
func (m *meaning) scoreStored() error {
	var docs []int64
	for _, i := range m.missing() {
		docs = append(docs, m.docs[i].ID)
	}
	return m.index.EachVectors(m.model(), docs, m.score)
}

// embedMissing embeds the blobs that have no vectors, and stores them a few at a time, so that the next search goes on
// where this one stopped.
func (m *meaning) embedMissing(ctx context.Context) error {
	const filesAtOnce = 16
	if len(m.missing()) == 0 {
		return nil
	}
	done, waitErr := m.index.LockEmbedding(ctx)
	if waitErr == nil {
		defer done()
	}
	// What another process stored meanwhile counts, also if the wait failed.
	if err := m.scoreStored(); err != nil {
		return err
	}
	if waitErr != nil {
		return waitErr
	}
	// Only whole files are stored, so one that takes longer than a search has must not stand before the others.
	missing := m.missing()
	slices.SortStableFunc(missing, func(a, b int) int { return m.docs[a].Length - m.docs[b].Length })
	for group := range slices.Chunk(missing, filesAtOnce) {
		if stop, err := m.embedFiles(ctx, group); stop || err != nil {
			return err
		}
	}
	return nil
}

// embedFiles embeds and stores the files at some places in the corpus. It says to stop if the endpoint fails.
func (m *meaning) embedFiles(ctx context.Context, places []int) (stop bool, err error) {
	const textsAtOnce = 32
	var files []corpus.File
	for _, i := range places {
		files = append(files, m.Files[i])
	}
	contents, err := m.Read(ctx, files)
	if err != nil {
		return true, err
	}
	var texts []string
	var all []index.Vectors
	for n, i := range places {
		symbols, err := m.index.Symbols(m.docs[i].ID)
		if err != nil {
			return true, err
		}
		lines := strings.Split(contents[n], "\n")
		for _, s := range symbols {
			texts = append(texts, clipped(s.Name+"\n"+s.Text(lines)))
		}
		all = append(all, index.Vectors{Doc: m.docs[i].ID, Count: len(symbols)})
	}
	var data []byte
	for batch := range slices.Chunk(texts, textsAtOnce) {
		vectors, err := m.endpoint.Embed(ctx, batch)
		if err == nil && len(vectors[0]) != len(m.query) {
			err = embed.ErrLengths
		}
		m.failure = err
		if err != nil {
			stop = true
			break
		}
		data = append(data, slices.Concat(vectors...)...)
	}
	var whole []index.Vectors
	for _, v := range all {
		size := v.Count * len(m.query)
		if size > len(data) {
			break
		}
		v.Data, data = data[:size], data[size:]
		whole = append(whole, v)
		m.score(v)
	}
	if len(whole) == 0 {
		return stop, nil
	}
	// What has been paid for is stored even when time is up.
	storing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if err := m.index.PutVectors(storing, m.model(), whole); storing.Err() == nil {
		return stop, err
	}
	return stop, nil
}
