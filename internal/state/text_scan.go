package state

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"lodestar/gitstore"
	"lodestar/plan"
)

// scanPart is a file or directory of a plan that one goroutine reads, with what it found there.
type scanPart[T any] struct {
	reader textReader
	path   string
	dir    bool
	found  []T
	// err is the first failure. The files after it are still read.
	err error
}

// ScanTexts passes every text of the plans to match, which is called from several goroutines, and returns what that
// accepted. failures has the first error of each plan that could not be read whole. It takes no lock and writes nothing.
func ScanTexts[T any](
	ctx context.Context, s *Store, refs []PlanRef, match func(Text) (T, bool),
) (found []T, failures map[string]error) {
	bulk := &Store{Git: s.Git.Bulk(), Now: s.Now}
	defer bulk.Git.Close() //nolint:errcheck // it was only read

	byPlan := make([][]scanPart[T], len(refs))
	errs := make([]error, len(refs))
	inParallel(ctx, len(refs), func(i int) { byPlan[i], errs[i] = partsOf[T](bulk, refs[i]) })
	failures = map[string]error{}
	var parts []*scanPart[T]
	for i, ref := range refs {
		if errs[i] != nil {
			failures[ref.ID] = errs[i]
		}
		for j := range byPlan[i] {
			parts = append(parts, &byPlan[i][j])
		}
	}

	inParallel(ctx, len(parts), func(i int) {
		part := parts[i]
		reader := part.reader // its buffers end with this call
		part.scan(&reader, part.path, part.dir, match)
	})
	for _, part := range parts {
		found = append(found, part.found...)
		if id := part.reader.plan.Plan; part.err != nil && failures[id] == nil {
			failures[id] = part.err
		}
	}
	return found, failures
}

// partsOf divides a plan into its document and the shards of the directories that hold text.
func partsOf[T any](s *Store, ref PlanRef) ([]scanPart[T], error) {
	t, err := s.open(PlanPrefix+ref.ID, ref.Tip)
	if ref.Tip == "" && ref.ID != plan.BacklogID {
		t, err = s.view(PlanPrefix + ref.ID) // the ref is damaged, and this says how
	}
	if err != nil || t.Commit() == "" {
		return nil, err
	}
	about := Text{Source: FromPlan, Plan: ref.ID}
	first := textReader{tree: t}
	if err := first.readRecord(planFile, &about); err != nil {
		return nil, err
	}
	reader := textReader{tree: t, plan: about}
	parts := []scanPart[T]{{reader: reader, path: documentFile}}
	for _, top := range []string{tasksDir, threadsDir, handoffsDir, grantsDir} {
		shards, err := t.List(top)
		if err != nil {
			return parts, damagedRef(t.ref, err)
		}
		for _, shard := range shards {
			parts = append(parts, scanPart[T]{reader: reader, path: top + "/" + shard.Name, dir: shard.Dir})
		}
	}
	return parts, nil
}

func (p *scanPart[T]) scan(r *textReader, path string, dir bool, match func(Text) (T, bool)) {
	var entries []gitstore.Entry
	var text Text
	var isText bool
	var err error
	if dir {
		entries, err = r.List(path)
	} else {
		text, isText, err = r.text(path)
	}
	if err != nil && p.err == nil {
		p.err = damagedRef(r.ref, err)
	}
	if isText {
		if hit, ok := match(text); ok {
			p.found = append(p.found, hit)
		}
	}
	for _, entry := range entries {
		p.scan(r, path+"/"+entry.Name, entry.Dir, match)
	}
}

// inParallel calls do with each number below n, on every core, until ctx ends.
func inParallel(ctx context.Context, n int, do func(i int)) {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for ctx.Err() == nil {
				i := int(taken.Add(1)) - 1
				if i >= n {
					return
				}
				do(i)
			}
		})
	}
	workers.Wait()
}
