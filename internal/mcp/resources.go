package mcp

import (
	"context"
	"crypto/sha256"
	"errors"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"lodestar/internal/ops"
	"lodestar/internal/state"
)

const (
	scheme   = "lodestar://"
	jsonType = "application/json"
)

func (s *Server) addResources() {
	read := func(ctx context.Context, req *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		text, err := s.read(ctx, req.Params.URI)
		if err != nil {
			return nil, err
		}
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: req.Params.URI, MIMEType: jsonType, Text: string(text)}}}, nil
	}
	s.sdk.AddResource(&sdk.Resource{URI: scheme + "status", Name: "status", Description: ops.Status.Summary, MIMEType: jsonType}, read)
	s.sdk.AddResource(&sdk.Resource{URI: scheme + "plans", Name: "plans", Description: ops.PlanList.Summary, MIMEType: jsonType}, read)
	s.sdk.AddResourceTemplate(&sdk.ResourceTemplate{URITemplate: scheme + "plans/{plan}", Name: "plan", Description: ops.PlanShow.Summary, MIMEType: jsonType}, read)
	s.sdk.AddResourceTemplate(&sdk.ResourceTemplate{URITemplate: scheme + "plans/{plan}/tasks/{task}", Name: "task", Description: ops.TaskShow.Summary, MIMEType: jsonType}, read)
}

// resourcePage bounds the lists in a resource, which cannot be paged.
const resourcePage = 200

// read returns a resource: the data of the operation that shows it.
func (s *Server) read(ctx context.Context, uri string) ([]byte, error) {
	env, page := s.env, ops.Page{Limit: new(resourcePage)}
	switch path := strings.Split(strings.TrimPrefix(uri, scheme), "/"); {
	case uri == scheme+"status":
		reply := ops.Status.Do(ctx, env, ops.StatusRequest{})
		if reply.OK {
			reply.Data.Now = time.Time{} // or it would change without end
		}
		return content(uri, reply)
	case path[0] != "plans" || !strings.HasPrefix(uri, scheme):
	case len(path) == 1:
		return content(uri, ops.PlanList.Do(ctx, env, page))
	case len(path) == 2:
		return content(uri, ops.PlanShow.Do(ctx, env, ops.PlanShowRequest{PlanRequest: ops.PlanRequest{Plan: path[1]}, Page: page}))
	case len(path) == 4 && path[2] == "tasks":
		return content(uri, ops.TaskShow.Do(ctx, env, ops.TaskRequest{Task: path[1] + "/" + path[3]}))
	}
	return nil, sdk.ResourceNotFoundError(uri)
}

func content[Res any](uri string, reply ops.Reply[Res]) ([]byte, error) {
	switch {
	case reply.OK:
		return encode(reply.Data)
	case reply.Error.Code == ops.NotFound:
		return nil, sdk.ResourceNotFoundError(uri)
	}
	return nil, reply.Error
}

// subscriptions remembers what each watched resource last held.
type subscriptions struct {
	mu       sync.Mutex
	watching bool
	byURI    map[string]*subscription
}

type subscription struct {
	clients int
	digest  [sha256.Size]byte
}

func (s *Server) digest(ctx context.Context, uri string) [sha256.Size]byte {
	text, _ := s.read(ctx, uri) // a resource that is absent has the digest of nothing
	return sha256.Sum256(text)
}

func (s *Server) subscribe(ctx context.Context, uri string) error {
	subs := &s.subscriptions
	subs.mu.Lock()
	defer subs.mu.Unlock()
	if s.env.Git == nil || !strings.HasPrefix(uri, scheme) {
		return errors.New("there is no such resource to subscribe to")
	}
	if !subs.watching {
		moved, err := s.env.Git.Watch(ctx, state.RefPrefix)
		if err != nil {
			return err
		}
		subs.watching, subs.byURI = true, map[string]*subscription{}
		go func() {
			for range moved {
				for _, uri := range s.changed(ctx) {
					_ = s.sdk.ResourceUpdated(ctx, &sdk.ResourceUpdatedNotificationParams{URI: uri}) // a client that has gone needs no news
				}
			}
		}()
	}
	if subs.byURI[uri] == nil {
		subs.byURI[uri] = &subscription{digest: s.digest(ctx, uri)}
	}
	subs.byURI[uri].clients++
	return nil
}

func (s *Server) unsubscribe(uri string) error {
	subs := &s.subscriptions
	subs.mu.Lock()
	defer subs.mu.Unlock()
	if sub := subs.byURI[uri]; sub != nil {
		if sub.clients--; sub.clients == 0 {
			delete(subs.byURI, uri)
		}
	}
	return nil
}

// changed returns the watched resources that are no longer what they were.
func (s *Server) changed(ctx context.Context) (uris []string) {
	subs := &s.subscriptions
	subs.mu.Lock()
	defer subs.mu.Unlock()
	for uri, sub := range subs.byURI {
		if now := s.digest(ctx, uri); now != sub.digest {
			sub.digest, uris = now, append(uris, uri)
		}
	}
	return uris
}
