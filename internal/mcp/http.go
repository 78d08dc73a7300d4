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

// ServeListener speaks streamable HTTP to clients that present the token, until ctx is cancelled.
func (s *Server) ServeListener(ctx context.Context, listener net.Listener, token string) error {
	protocol := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.sdk }, nil)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: loopback.Guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		kind, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		switch {
		case !strings.EqualFold(kind, "Bearer") || subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1:
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "this server needs its bearer token", http.StatusUnauthorized)
		case r.URL.Path != Path && r.URL.Path != "/":
			http.NotFound(w, r)
		default:
			protocol.ServeHTTP(w, r)
		}
	}))}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
