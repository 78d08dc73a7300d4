package mcp

import (
	"context"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"lodestar/internal/loopback"
)

// Path is where the protocol is served over HTTP.
const Path = "/mcp"

// firstSessionless is the first version of the protocol without sessions. Versions are dates, so they sort as text.
const firstSessionless = "2026-07-28"

// ServeListener speaks streamable HTTP to clients that present the token, until the server is stopped.
func (s *Server) ServeListener(listener net.Listener, token string) error {
	// An SDK handler speaks either the versions with sessions or those without. The older ones need their sessions for
	// cancellation and notifications.
	self := func(*http.Request) *sdk.Server { return s.sdk }
	sessions := sdk.NewStreamableHTTPHandler(self, &sdk.StreamableHTTPOptions{MaxRequestBodyBytes: maxRequestBytes})
	sessionless := sdk.NewStreamableHTTPHandler(self, &sdk.StreamableHTTPOptions{
		MaxRequestBodyBytes: maxRequestBytes, Stateless: true, PropagateRequestCancellation: true,
	})
	route := func(w http.ResponseWriter, r *http.Request) {
		kind, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		switch {
		case !strings.EqualFold(kind, "Bearer") || subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1:
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "this server needs its bearer token", http.StatusUnauthorized)
		case r.URL.Path != Path && r.URL.Path != "/":
			http.NotFound(w, r)
		case r.Header.Get("Mcp-Protocol-Version") >= firstSessionless:
			sessionless.ServeHTTP(w, r)
		default:
			sessions.ServeHTTP(w, r)
		}
	}
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: loopback.Guard(http.HandlerFunc(route))}
	defer context.AfterFunc(s.life, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
