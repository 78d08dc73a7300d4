package messages

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/ops"
	"lodestar/internal/state"
)

// LogReader reads the history of one plan's ref, or of every ref.
type LogReader struct {
	*ops.Call
	// plan, task and by are the filters.
	plan, task, by string
	// at is how far each ref has been read.
	at map[string]*position
}

func (l *LogReader) refs() ([]gitstore.Ref, error) {
	if l.plan == "" {
		return l.State.Git.Refs(state.RefPrefix)
	}
	tip, err := l.State.Tip(state.PlanPrefix + l.plan)
	return []gitstore.Ref{{Name: state.PlanPrefix + l.plan, Hash: tip}}, err
}

// Events returns up to limit of the latest events that to adds to from, and none from before a time, oldest first.
func (l *LogReader) Events(ref string, from, to gitstore.Hash, limit int, notBefore time.Time) ([]Event, error) {
	var events []Event
	for commit, err := range l.State.Git.Log(to, from) {
		if err != nil {
			return nil, &state.DamagedError{Ref: ref, Err: err}
		}
		if len(events) == limit || commit.Time.Before(notBefore) {
			break
		}
		e := state.ParseEvent(commit.Message)
		event := Event{
			Commit: string(commit.Hash), At: commit.Time.UTC(), Op: e.Op, Summary: e.Summary,
			Task: e.Task, AgentID: e.Agent, Agent: state.Handle(e.Agent), Person: state.PersonOf(commit.Author, e),
		}
		if id, ok := strings.CutPrefix(ref, state.PlanPrefix); ok {
			event.Plan = id
		}
		if l.matches(event) {
			events = append(events, event)
		}
	}
	slices.Reverse(events)
	return events, nil
}

func (l *LogReader) latest(limit int) (res LogResult, err error) {
	refs, err := l.refs()
	if err != nil {
		return res, err
	}
	// Commit times have whole seconds. Within one, settings come before agents and agents before plans.
	slices.SortStableFunc(refs, func(a, b gitstore.Ref) int { return cmp.Compare(refOrder(a.Name), refOrder(b.Name)) })
	res.Events = []Event{}
	for _, ref := range refs {
		var notBefore time.Time
		if len(res.Events) == limit {
			notBefore = res.Events[0].At
		}
		events, err := l.Events(ref.Name, "", ref.Hash, limit, notBefore)
		if err != nil {
			l.Warn("%v", err)
		}
		res.Events = append(res.Events, events...)
		if l.plan == "" {
			slices.SortStableFunc(res.Events, func(a, b Event) int { return a.At.Compare(b.At) })
		}
		res.Events = res.Events[max(0, len(res.Events)-limit):]
		l.at[ref.Name] = &position{scope: "log:" + l.plan, from: ref.Hash}
		if l.plan != "" {
			res.Cursor = l.at[ref.Name].cursor()
		}
	}
	for i, e := range res.Events {
		res.Events[i] = l.withReason(e)
	}
	return res, nil
}

func refOrder(ref string) int {
	switch {
	case strings.HasPrefix(ref, state.ConfigRef):
		return 0
	case strings.HasPrefix(ref, state.AgentPrefix):
		return 1
	}
	return 2
}

// read passes on up to limit new events of each ref, each with the cursor that follows it.
func (l *LogReader) read(limit int, take func(e Event, cursor string)) (more bool, err error) {
	// A cursor counts every event, so that it is good with any filter.
	unfiltered := &LogReader{Call: l.Call}
	refs, err := l.refs()
	for _, ref := range refs {
		at := cmp.Or(l.at[ref.Name], &position{})
		l.at[ref.Name] = at
		between := func(from, to gitstore.Hash) ([]Event, error) {
			return unfiltered.Events(ref.Name, from, to, -1, time.Time{})
		}
		more, err = advance(at, ref.Hash, limit, between, func(e Event) (bool, error) {
			if !l.matches(e) {
				return false, nil
			}
			var cursor string
			if l.plan != "" {
				cursor = at.cursor()
			}
			take(l.withReason(e), cursor)
			return true, nil
		})
		if more && err == nil {
			more = false
			_, err = advance(new(*at), ref.Hash, 1, between, func(e Event) (bool, error) {
				more = l.matches(e)
				return more, nil
			})
		}
		if err != nil {
			break
		}
	}
	return more, err
}

// follow emits the events so far and then each new one, until the call is cancelled.
func (l *LogReader) follow(sofar LogResult) (res LogResult, err error) {
	const forever = 100 * 365 * 24 * time.Hour
	if l.Env.Emit == nil {
		return res, ops.Refuse(ops.Usage, "follow needs a command line: pass since instead")
	}
	res = LogResult{Events: []Event{}, Cursor: sofar.Cursor}
	for _, e := range sofar.Events {
		// Each line has the cursor that follows it, so that a reader who stops early skips nothing.
		line := LogResult{Events: []Event{e}}
		if l.plan != "" {
			line.Cursor = position{scope: "log:" + l.plan, from: gitstore.Hash(e.Commit)}.cursor()
		}
		l.Env.Emit(&line)
	}
	defer ops.KeepFetching(l.Ctx, l.State.Git)()
	waitErr := l.Await(state.RefPrefix, forever, func() (bool, time.Time) {
		_, err = l.read(-1, func(e Event, cursor string) {
			res.Cursor = cursor
			l.Env.Emit(&LogResult{Events: []Event{e}, Cursor: cursor})
		})
		return err != nil, time.Time{}
	})
	if l.Ctx.Err() != nil {
		return res, nil // being interrupted is how following ends
	}
	return res, cmp.Or(waitErr, err)
}
