package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"

	"github.com/spf13/cobra"

	"lodestar/internal/loopback"
	"lodestar/internal/mcp"
	"lodestar/internal/ops"
)

// tokenVariable holds the bearer token. A flag would show it to every user of the machine.
const tokenVariable = "LODESTAR_MCP_TOKEN"

type serveRequest struct {
	HTTP  string `json:"http,omitempty" value:"ADDRESS" jsonschema:"serve streamable HTTP on this loopback address instead of standard input and output"`
	Tools string `json:"tools,omitempty" value:"SET" jsonschema:"default, which is a working agent's tools, or all, which adds planning, merging and syncing"`
}

// listening is printed once the HTTP server accepts connections.
type listening struct {
	URL string `json:"url"`
	// Token is given only if the server made it up.
	Token string `json:"token,omitempty"`
}

// serveCommand is lodestar mcp serve. It is a front end, not an operation.
type serveCommand struct{}

func (serveCommand) info() ops.Info {
	return ops.Info{
		Name: "mcp.serve", Effect: ops.Writes, Summary: "Serve the commands as MCP tools",
		Explain: `Speaks the Model Context Protocol on standard input and output, or with --http on a loopback address.
HTTP needs the bearer token in ` + tokenVariable + `; without one it makes a token and prints it. "lodestar setup" configures a host.`,
	}
}

func (c serveCommand) build(a *app, cmd *cobra.Command) {
	define[serveRequest, listening](a, cmd, c.info(), func(cmd *cobra.Command, req serveRequest) {
		if err := a.serve(cmd.Context(), req); err != nil && cmd.Context().Err() == nil {
			show(a, ops.Refusal[listening](err), nil)
		}
	})
}

func (a *app) serve(ctx context.Context, req serveRequest) error {
	if req.Tools != "" && req.Tools != "default" && req.Tools != "all" {
		return &ops.Error{Code: ops.InvalidInput, Message: "--tools is default or all, not " + req.Tools}
	}
	server := mcp.New(ctx, a.env(), req.Tools == "all", version())
	defer server.Close()
	if req.HTTP == "" {
		a.json = false // standard output carries only the protocol
		return server.ServeStreams(a.in, a.out)
	}
	listener, err := loopback.Listen(req.HTTP)
	if err != nil {
		return &ops.Error{Code: ops.InvalidInput, Message: err.Error()}
	}
	started := listening{URL: "http://" + listener.Addr().String() + mcp.Path}
	if os.Getenv(tokenVariable) == "" {
		started.Token = rand.Text()
	}
	show(a, success(&started), func(p *printer, l *listening) {
		p.facts("Serving MCP at", l.URL, "Bearer token", l.Token)
	})
	return server.ServeListener(listener, cmp.Or(started.Token, os.Getenv(tokenVariable)))
}
