package state

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"lodestar/gitstore"
	"lodestar/plan"
)

// partScan is one goroutine's work: a part of a plan, and what reading it gave.
type partScan struct {
	*textPart
	plan string
	// reader is nil if the part came from the cache. dir says whether its path is a directory.
	reader *textReader
	dir    bool
	// err is the first failure. The files after it are still read.
	err error
}

// ScanTexts passes every text of the plans to match, which is called from several goroutines, and returns what that
// accepted. failures has the first error of each plan that could not be read whole. What upkeep has read before
// comes from a local cache.
func ScanTexts[T any](
	ctx context.Context, s *Store, refs []PlanRef, match func(Text) (T, bool),
) (found []T, failures map[string]error, err error) {
	return scanTexts(ctx, s, s.cachedTexts(), refs, match)
}

// scanTexts is ScanTexts with a cache in memory, which it brings up to date.
func scanTexts[T any](
	ctx context.Context, s *Store, cache map[string]planTexts, refs []PlanRef, match func(Text) (T, bool),
) (found []T, failures map[string]error, err error) {
	bulk := &Store{Git: s.Git.Bulk(), Now: s.Now}
	defer bulk.Git.Close() //nolint:errcheck // it was only read

	plans := make([]planTexts, len(refs))
	byPlan := make([][]*partScan, len(refs))
	errs := make([]error, len(refs))
	inParallel(ctx, len(refs), func(i int) {
		plans[i], byPlan[i], errs[i] = bulk.divide(refs[i], cache[refs[i].ID])
	})
	scans := slices.Concat(byPlan...)
	byPart := make([][]T, len(scans))
	inParallel(ctx, len(scans), func(i int) {
		scans[i].each(func(text Text) {
			if hit, ok := match(text); ok {
				byPart[i] = append(byPart[i], hit)
			}
		})
	})
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}

	failures = map[string]error{}
	for i, ref := range refs {
		for _, scan := range byPlan[i] {
			if errs[i] == nil {
				errs[i] = scan.err
			}
		}
		if errs[i] != nil {
			failures[ref.ID] = errs[i]
			plans[i].tip = ""
		}
		cache[ref.ID] = plans[i]
	}
	return slices.Concat(byPart...), failures, nil
}

// divide returns a plan's parts, and a scan for each. A part that has not changed has its texts from the cache.
func (s *Store) divide(ref PlanRef, cached planTexts) (texts planTexts, scans []*partScan, err error) {
	if ref.Tip != "" && cached.tip == string(ref.Tip) {
		for i := range cached.parts {
			scans = append(scans, &partScan{textPart: &cached.parts[i], plan: ref.ID})
		}
		return cached, scans, nil
	}
	t, err := s.open(PlanPrefix+ref.ID, ref.Tip)
	if ref.Tip == "" && ref.ID != plan.BacklogID {
		t, err = s.view(PlanPrefix + ref.ID) // the ref is damaged, and this says how
	}
	if err != nil || t.Commit() == "" {
		return texts, nil, err
	}
	about := &textReader{tree: t}
	if err := about.readPlan(); err != nil {
		return texts, nil, err
	}
	entries, err := t.textParts()
	if err != nil {
		return texts, nil, damagedRef(t.ref, err)
	}
	// The plan's record gives the document its title and time. The other parts outlast a change of the plan's state.
	created := about.planCreated.Format(time.RFC3339Nano)
	planHash, err := t.Hash(planFile)
	if err != nil {
		return texts, nil, err
	}
	known := map[string]textPart{}
	for _, part := range cached.parts {
		known[part.path] = part
	}
	texts = planTexts{tip: string(t.Commit()), parts: make([]textPart, len(entries))}
	for i, entry := range entries {
		part := &texts.parts[i]
		scan := &partScan{textPart: part, plan: ref.ID, dir: entry.Dir}
		*part = known[entry.Name]
		version := created + string(entry.Hash)
		if entry.Name == documentFile {
			version += string(planHash)
		}
		if part.version != version {
			*part = textPart{path: entry.Name, version: version}
			scan.reader = &textReader{tree: t, plan: about.plan, planCreated: about.planCreated}
		}
		scans = append(scans, scan)
	}
	return texts, scans, nil
}

// textParts returns the document and the shards of the directories that hold text, with their paths as names.
func (t *tree) textParts() ([]gitstore.Entry, error) {
	document, err := t.Hash(documentFile)
	if err != nil {
		return nil, err
	}
	parts := []gitstore.Entry{{Name: documentFile, Hash: document}}
	for _, top := range []string{tasksDir, threadsDir, handoffsDir, grantsDir} {
		shards, err := t.List(top)
		if err != nil {
			return nil, err
		}
		for _, shard := range shards {
			shard.Name = top + "/" + shard.Name
			parts = append(parts, shard)
		}
	}
	return parts, nil
}

// each calls fn with the part's texts, which it first reads from git if the cache lacked them.
func (p *partScan) each(fn func(Text)) {
	if p.reader != nil {
		out := &codec{}
		p.encode(out, p.path, p.dir)
		p.encoded = string(out.out)
		p.reader = nil
	}
	if p.err != nil {
		p.version = ""
	}
	in := &codec{reading: true, in: p.encoded}
	for in.in != "" && !in.bad {
		text := Text{Plan: p.plan}
		in.text(&text)
		fn(text)
	}
}

func (p *partScan) encode(out *codec, path string, dir bool) {
	var entries []gitstore.Entry
	var text Text
	var isText bool
	var err error
	if dir {
		entries, err = p.reader.List(path)
	} else {
		text, isText, err = p.reader.text(path)
	}
	if err != nil && p.err == nil {
		p.err = damagedRef(p.reader.ref, err)
	}
	if isText {
		out.text(&text)
	}
	for _, entry := range entries {
		p.encode(out, path+"/"+entry.Name, entry.Dir)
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
