package mcp

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// lookAgain is how soon subscribers hear of what moves no ref: a lease that ran out, or a heartbeat.
const lookAgain = 5 * time.Second

// subscriptions remembers what each watched resource last held.
type subscriptions struct {
	mu sync.Mutex
	// byURI is nil until the first subscription starts the watch.
	byURI map[string]*subscription
}

type subscription struct {
	clients map[*sdk.ServerSession]bool
	digest  [sha256.Size]byte
}

func (s *Server) digest(uri string) [sha256.Size]byte {
	text, _ := s.read(s.life, uri) // a resource that is absent has the digest of nothing
	return sha256.Sum256(text)
}

func (s *Server) subscribe(_ context.Context, req *sdk.SubscribeRequest) error {
	subs, uri := &s.subscriptions, req.Params.URI
	subs.mu.Lock()
	defer subs.mu.Unlock()
	if !strings.HasPrefix(uri, scheme) {
		return sdk.ResourceNotFoundError(uri)
	}
	if subs.byURI == nil {
		moved, err := s.env.WatchState(s.life)
		if err != nil {
			return err
		}
		subs.byURI = map[string]*subscription{}
		go s.notify(moved)
	}
	if subs.byURI[uri] == nil {
		subs.byURI[uri] = &subscription{clients: map[*sdk.ServerSession]bool{}, digest: s.digest(uri)}
	}
	subs.byURI[uri].clients[req.Session] = true
	return nil
}

func (s *Server) unsubscribe(_ context.Context, req *sdk.UnsubscribeRequest) error {
	subs := &s.subscriptions
	subs.mu.Lock()
	defer subs.mu.Unlock()
	if sub := subs.byURI[req.Params.URI]; sub != nil {
		delete(sub.clients, req.Session)
	}
	return nil
}

func (s *Server) notify(moved <-chan struct{}) {
	for tick := time.Tick(lookAgain); ; {
		select {
		case <-s.life.Done():
			return
		case <-moved:
		case <-tick:
		}
		for _, uri := range s.changed() {
			// A client that has gone needs no news.
			_ = s.sdk.ResourceUpdated(s.life, &sdk.ResourceUpdatedNotificationParams{URI: uri})
		}
	}
}

// changed returns the watched resources that are no longer what they were, and forgets those that nobody watches.
func (s *Server) changed() (uris []string) {
	s.busy.RLock()
	defer s.busy.RUnlock()
	if s.life.Err() != nil {
		return nil
	}
	subs := &s.subscriptions
	subs.mu.Lock()
	defer subs.mu.Unlock()
	// The SDK does not tell of a client that leaves without unsubscribing.
	connected := slices.Collect(s.sdk.Sessions())
	for uri, sub := range subs.byURI {
		maps.DeleteFunc(sub.clients, func(client *sdk.ServerSession, _ bool) bool {
			return !slices.Contains(connected, client)
		})
		if len(sub.clients) == 0 {
			delete(subs.byURI, uri)
		} else if now := s.digest(uri); now != sub.digest {
			sub.digest, uris = now, append(uris, uri)
		}
	}
	return uris
}
