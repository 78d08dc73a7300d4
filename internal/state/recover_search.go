package state

import (
	"maps"
	"slices"

	"lodestar/gitstore"
)

// mostTries bounds an entrySearch to about a second.
const mostTries = 50_000

// entrySearch picks one option for each name of a directory, until try accepts them.
type entrySearch struct {
	// options holds each name's possible entries, likeliest first. One without a hash stands for its absence.
	options map[string][]gitstore.Entry
	try     func([]gitstore.Entry) (bool, error)

	names []string
	tries int
}

func (x *entrySearch) offer(e gitstore.Entry) {
	if !slices.Contains(x.options[e.Name], e) {
		x.options[e.Name] = append(x.options[e.Name], e)
	}
}

// offerEverywhere lets each name be absent, or be one of the first of the nameless entries.
func (x *entrySearch) offerEverywhere(nameless []gitstore.Entry) {
	const most = 16
	for name := range x.options {
		x.offer(gitstore.Entry{Name: name})
		for _, e := range nameless[:min(most, len(nameless))] {
			e.Name = name
			x.offer(e)
		}
	}
}

// run tries the likeliest options, then every departure from them for one name, then for two, and so on.
func (x *entrySearch) run() (bool, error) {
	x.names = slices.Sorted(maps.Keys(x.options))
	chosen := make([]gitstore.Entry, len(x.names))
	for i, name := range x.names {
		chosen[i] = x.options[name][0]
	}
	for departures := range len(x.names) + 1 {
		if found, err := x.depart(chosen, 0, departures); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// depart tries every way to choose another option for count of the names from the given position on.
func (x *entrySearch) depart(chosen []gitstore.Entry, from, count int) (bool, error) {
	x.tries++
	if count == 0 {
		return x.try(slices.DeleteFunc(slices.Clone(chosen), func(e gitstore.Entry) bool { return e.Hash == "" }))
	}
	for i := from; i < len(chosen) && x.tries < mostTries; i++ {
		options := x.options[x.names[i]]
		for _, other := range options[1:] {
			chosen[i] = other
			if found, err := x.depart(chosen, i+1, count-1); found || err != nil {
				return found, err
			}
		}
		chosen[i] = options[0]
	}
	return false, nil
}
