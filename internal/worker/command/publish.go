package command

import (
	"context"
	"net/http"
	"os"
	"time"

	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/loopback"
	"lodestar/internal/worker/event"
)

// publish sends events to a file and to a server, if they are asked for, and returns the latter's address.
func (s *setup) publish(o options) (url string, err error) {
	if o.events != "" {
		file, err := gitfile.OpenFile(o.events, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return "", err
		}
		s.closers = append(s.closers, func() { _ = file.Close() })
		s.events.Add(event.Lines(file))
	}
	if o.listen == "" {
		return "", nil
	}
	listener, err := loopback.Listen(o.listen)
	if err != nil {
		return "", err
	}
	feed, routes := event.NewFeed(), http.NewServeMux()
	s.events.Add(feed.Add)
	routes.Handle("GET /events", feed)
	server := &http.Server{Handler: loopback.Guard(routes), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	s.closers = append(s.closers, func() {
		// Clients get a moment to read the last event.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = server.Shutdown(ctx)
	})
	return "http://" + listener.Addr().String() + "/events", nil
}
