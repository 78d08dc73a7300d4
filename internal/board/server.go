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

// longestServed is the size at which the server cuts a patch.
const longestServed = 1 << 20

// Serve serves the live board until ctx ends. With nil for access it is read-only, and needs no token.
func Serve(ctx context.Context, listener net.Listener, observer *report.Observer, access *WriteAccess) error {
	routes := readRoutes(observer, access != nil)
	api := readOnly(routes)
	if access != nil {
		person := &actions{ctx: ctx, env: access.env}
		person.env.Git = observer.Env().Git
		person.route(routes)
		defer person.wait()
		api = access.require(routes)
	}
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second, Handler: handler(api),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// handler serves the page, which holds no data, and leaves every other path to api.
func handler(api http.Handler) http.Handler {
	html, policy := page(nil)
	mux := http.NewServeMux()
	mux.Handle("/", api)
	mux.Handle("/{$}", readOnly(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, html) // the page has gone
	})))
	return loopback.Guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy+"; frame-ancestors 'none'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	}))
}

// overview tells the page, besides what there is to see, whether it can offer actions.
type overview struct {
	report.Overview
	Writable bool `json:"writable,omitempty"`
}

func readRoutes(o *report.Observer, writable bool) *http.ServeMux {
	var sent sentViews
	mux := http.NewServeMux()
	mux.Handle("/api/overview", answer(func(ctx context.Context, _ url.Values) (overview, error) {
		all, err := o.Overview(ctx)
		return overview{all, writable}, err
	}))
	mux.Handle("/api/plan", answer(func(ctx context.Context, q url.Values) (delta, error) {
		view, err := o.Plan(ctx, q.Get("plan"), q.Get("at"))
		if err != nil {
			return delta{}, err
		}
		return sent.since(q.Get("since"), view), nil
	}))
	mux.Handle("/api/task", answer(func(ctx context.Context, q url.Values) (details, error) {
		task, err := o.Task(ctx, q.Get("plan"), q.Get("task"), q.Get("at"))
		if err != nil {
			return details{}, err
		}
		return withHTML(task)
	}))
	mux.Handle("/api/diff", answer(func(ctx context.Context, q url.Values) (change, error) {
		of := subject{q.Get("plan"), q.Get("task")}
		// A subject that does not exist is an error, unlike one whose commits this clone lacks.
		if _, err := o.Task(ctx, of.Plan, of.Task, ""); err != nil {
			return change{}, err
		}
		return readChange(ctx, o, of, longestServed), nil
	}))
	mux.Handle("/api/timeline", answer(func(ctx context.Context, q url.Values) (report.Timeline, error) {
		return o.Timeline(ctx, q.Get("plan"))
	}))
	mux.HandleFunc("/api/events", func(w http.ResponseWriter, r *http.Request) { streamChanges(w, r, o) })
	return mux
}

// answer serves what read returns as JSON, or its error as text.
func answer[Res any](read func(context.Context, url.Values) (Res, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		res, err := read(r.Context(), r.URL.Query())
		if err != nil {
			fail(w, err)
			return
		}
		sendJSON(w, http.StatusOK, res)
	}
}

func sendJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the page has gone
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
