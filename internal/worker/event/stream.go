package event

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// Stream numbers events and hands them to its sinks, one at a time. It is safe for concurrent use.
type Stream struct {
	mu    sync.Mutex
	seq   int
	sinks []func(Event)
}

// Add sends the events from now on to a sink as well.
func (s *Stream) Add(sink func(Event)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sinks = append(s.sinks, sink)
}

// Emit reports an event.
func (s *Stream) Emit(e Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seq++
	e.Seq, e.At = s.seq, time.Now().UTC().Truncate(time.Millisecond)
	for _, sink := range s.sinks {
		sink(e)
	}
}

// Lines returns a sink that writes one line of JSON for each event.
func Lines(w io.Writer) func(Event) {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return func(e Event) { _ = encoder.Encode(e) } // a listener that is gone must not stop the work
}

// Feed serves server-sent events. Each client gets every event from the first, or from after its Last-Event-ID, at its
// own pace: none can hold the worker up. A response ends after the Ended event.
type Feed struct {
	mu     sync.Mutex
	events []Event
	// grown is closed when an event is added.
	grown chan struct{}
}

// NewFeed returns an empty feed.
func NewFeed() *Feed { return &Feed{grown: make(chan struct{})} }

// Add is the feed's sink.
func (f *Feed) Add(e Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.events = append(f.events, e)
	close(f.grown)
	f.grown = make(chan struct{})
}

func (f *Feed) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	seen, _ := strconv.Atoi(r.Header.Get("Last-Event-ID")) // a client without one has seen nothing
	for next := 0; ; {
		f.mu.Lock()
		fresh, grown := f.events[next:], f.grown
		f.mu.Unlock()
		for _, e := range fresh {
			if data, err := json.Marshal(e); err == nil && e.Seq > seen {
				_, _ = fmt.Fprintf(w, "id: %d\nevent: %s\ndata: %s\n\n", e.Seq, e.Type, data) // the flush reports a failure
			}
			next++
			if e.Type == Ended {
				return
			}
		}
		if http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-grown:
		case <-r.Context().Done():
			return
		}
	}
}
