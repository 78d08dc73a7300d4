package board

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"lodestar/internal/loopback"
	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
)

// Serve serves the live board until ctx ends.
func Serve(ctx context.Context, listener net.Listener, observer *report.Observer) error {
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second, Handler: handler(observer),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func handler(o *report.Observer) http.Handler {
	html, policy := page(nil)
	var sent sentViews
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, html) // the page has gone
	})
	mux.Handle("/api/overview", answer(func(ctx context.Context, _ url.Values) (report.Overview, error) {
		return o.Overview(ctx)
	}))
	mux.Handle("/api/plan", answer(func(ctx context.Context, q url.Values) (delta, error) {
		view, err := o.Plan(ctx, q.Get("plan"), q.Get("at"))
		if err != nil {
			return delta{}, err
		}
		return sent.since(q.Get("since"), view), nil
	}))
	mux.Handle("/api/task", answer(func(ctx context.Context, q url.Values) (report.TaskDetails, error) {
		return o.Task(ctx, q.Get("plan"), q.Get("task"), q.Get("at"))
	}))
	mux.Handle("/api/timeline", answer(func(ctx context.Context, q url.Values) (report.Timeline, error) {
		return o.Timeline(ctx, q.Get("plan"))
	}))
	mux.HandleFunc("/api/events", func(w http.ResponseWriter, r *http.Request) { streamChanges(w, r, o) })

	return loopback.Guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy+"; frame-ancestors 'none'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cache-Control", "no-store")
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			h.Set("Allow", "GET, HEAD")
			http.Error(w, "the board is read-only", http.StatusMethodNotAllowed)
			return
		}
		mux.ServeHTTP(w, r)
	}))
}

// answer serves what read returns as JSON, or its error as text.
func answer[Res any](read func(context.Context, url.Values) (Res, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		res, err := read(r.Context(), r.URL.Query())
		if err != nil {
			fail(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(res) // the page has gone
	}
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	refusal, refused := errors.AsType[*ops.Error](err)
	if refused && (refusal.Code == ops.NotFound || refusal.Code == ops.InvalidInput) {
		status = http.StatusNotFound
	}
	http.Error(w, err.Error(), status)
}

// streamChanges sends an event once it is watching, and one after every change. Nothing is watched without a page.
func streamChanges(w http.ResponseWriter, r *http.Request, o *report.Observer) {
	w.Header().Set("Content-Type", "text/event-stream")
	if r.Method == http.MethodHead {
		return
	}
	changes, err := o.Changes(r.Context())
	if err != nil {
		fail(w, err)
		return
	}
	for open := true; open; _, open = <-changes {
		if _, err := io.WriteString(w, "data: changed\n\n"); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
	}
}
