package board

import (
	"bytes"
	"encoding/json"
	"slices"

	"lodestar/internal/ops/report"
)

// patch tells a dossier as its difference from that of a later revision, or from an empty one, so that an export
// holds each entry of a list once. applyPatch in web/source.js reads it.
type patch struct {
	// Set has the fields that are replaced, Unset names those that go, and Splices has the lists that change in part.
	Set     fields            `json:"set,omitempty"`
	Unset   []string          `json:"unset,omitempty"`
	Splices map[string]splice `json:"splices,omitempty"`
	// Posts are added to the thread, and those with the ids in Dropped are taken from it.
	Posts   json.RawMessage `json:"posts,omitempty"`
	Dropped []string        `json:"dropped,omitempty"`
}

// fields is a JSON object.
type fields map[string]json.RawMessage

// splice replaces Count entries of a list, from the one at Start.
type splice struct {
	Start   int               `json:"start"`
	Count   int               `json:"count"`
	Entries []json.RawMessage `json:"entries"`
}

func (p patch) empty() bool {
	return len(p.Set)+len(p.Unset)+len(p.Splices)+len(p.Posts)+len(p.Dropped) == 0
}

// patchFor returns the patch that makes a task's dossier of base, and the base for the next patch.
func patchFor(base fields, task report.RewoundTask) (p patch, next fields, err error) {
	dossier, err := withHTML(task.TaskDetails)
	if err != nil {
		return p, nil, err
	}
	data, err := json.Marshal(dossier)
	if err != nil {
		return p, nil, err
	}
	if err := json.Unmarshal(data, &next); err != nil {
		return p, nil, err
	}
	p = patch{Set: fields{}, Splices: map[string]splice{}, Dropped: task.Dropped}
	if len(task.Thread) > 0 {
		p.Posts = next["thread"]
	}
	delete(next, "thread")
	for name, value := range next {
		if bytes.Equal(base[name], value) {
			continue
		}
		if from, to := entriesOf(base[name]), entriesOf(value); from != nil && to != nil {
			p.Splices[name] = spliceBetween(from, to)
		} else {
			p.Set[name] = value
		}
	}
	for name := range base {
		if next[name] == nil {
			p.Unset = append(p.Unset, name)
		}
	}
	slices.Sort(p.Unset)
	return p, next, nil
}

// entriesOf returns the entries of a list, and nil for any other value.
func entriesOf(value json.RawMessage) (entries []json.RawMessage) {
	if json.Unmarshal(value, &entries) != nil {
		return nil
	}
	return entries
}

// spliceBetween leaves out what two lists share at their starts and at their ends.
func spliceBetween(from, to []json.RawMessage) splice {
	start := 0
	for len(from) > 0 && len(to) > 0 && bytes.Equal(from[0], to[0]) {
		from, to = from[1:], to[1:]
		start++
	}
	for len(from) > 0 && len(to) > 0 && bytes.Equal(from[len(from)-1], to[len(to)-1]) {
		from, to = from[:len(from)-1], to[:len(to)-1]
	}
	return splice{start, len(from), to}
}
