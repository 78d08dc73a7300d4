package mcp

import (
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
)

// LongestWait lets a test shorten the limit instead of sitting it out.
func (s *Server) LongestWait() *time.Duration { return &s.env.LongestWait }

// InMemory returns a transport to the server within this process.
func (s *Server) InMemory(t *testing.T) sdk.Transport {
	t.Helper()
	ours, theirs := sdk.NewInMemoryTransports()
	_, err := s.sdk.Connect(t.Context(), ours, nil)
	require.NoError(t, err)
	return theirs
}
