package state

import (
	"context"
	"maps"
	"slices"
)

// textCacheName changes with the cache's layout, and with what a Text holds.
const textCacheName = "texts-2"

// planTexts is the texts of a plan at one tip. The tip is empty if some could not be read.
type planTexts struct {
	tip   string
	parts []textPart
}

// textPart is the texts of one file or directory.
type textPart struct {
	path string
	// version is made of the ids of the objects that the texts come from. It is empty if some could not be read.
	version string
	encoded string
}

// cachedTexts returns the cache by plan, which is empty if it cannot be read.
func (s *Store) cachedTexts() map[string]planTexts {
	c := readCache(s.cachePath(textCacheName))
	plans := map[string]planTexts{}
	for range c.length(0) {
		var id string
		var texts planTexts
		c.planTexts(&id, &texts)
		plans[id] = texts
	}
	if !c.readAll() {
		clear(plans)
	}
	return plans
}

// cacheTexts brings the cache up to date, and drops the plans that no longer exist.
func (s *Store) cacheTexts(ctx context.Context) error {
	refs, err := s.PlanRefs()
	if err != nil {
		return err
	}
	plans := s.cachedTexts()
	matchNothing := func(Text) (Text, bool) { return Text{}, false }
	_, _, err = scanTexts(ctx, s, plans, refs, matchNothing) // readers report a damaged plan
	if err != nil {
		return err
	}
	refs = slices.DeleteFunc(refs, func(ref PlanRef) bool { return len(plans[ref.ID].parts) == 0 })
	size := 0
	for texts := range maps.Values(plans) {
		for _, part := range texts.parts {
			size += len(part.encoded) + 128
		}
	}
	c := writer(size)
	c.length(len(refs))
	for _, ref := range refs {
		texts := plans[ref.ID]
		c.planTexts(&ref.ID, &texts)
	}
	writeCache(s.cachePath(textCacheName), c)
	return nil
}

func (c *codec) planTexts(id *string, texts *planTexts) {
	c.texts(id, &texts.tip)
	n := c.length(len(texts.parts))
	if c.reading {
		texts.parts = make([]textPart, n)
	}
	for i := range texts.parts {
		part := &texts.parts[i]
		c.texts(&part.path, &part.version, &part.encoded)
	}
}

func (c *codec) text(t *Text) {
	c.ints((*int)(&t.Source), &t.Order)
	c.texts(&t.Task, &t.ID, &t.Handoff, &t.Title, &t.Body)
	c.time(&t.At)
}
