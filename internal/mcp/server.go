// Package mcp offers Lodestar's operations over the Model Context Protocol. It holds no rules.
package mcp

import (
	"context"
	"io"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"lodestar/gitstore"
	"lodestar/internal/guide"
	"lodestar/internal/ops"
)

// longestWait ends a wait before hosts give up on the call, which they do after 60 seconds.
const longestWait = 50 * time.Second

const instructions = `Lodestar shares a plan's tasks among agents. Call agent_join once, then pass your name as "agent" on every call, since sub-agents share this server.
The loop is task_claim, work in the returned worktree, task_tick, task_done. Pass the claim's lease_id as "lease"; on lease_lost, stop.
"task" is PLAN/ID or a bare id. "dir" is the checkout that you work in, needed only for backlog tasks. Durations are written like 15m; waits end after 50s.
Each "next" entry names a tool: intent task.claim is task_claim.`

// Server serves one repository to any number of agents.
type Server struct {
	sdk *sdk.Server
	// env is what every call starts from.
	env           ops.Env
	subscriptions subscriptions
}

// New returns a server with the tools of a working agent, or with all. Its background work ends with ctx.
func New(ctx context.Context, env ops.Env, all bool, version string) *Server {
	// The server's directory and terminal are not the agents', and its standard input is the protocol.
	env.Elsewhere, env.LongestWait = true, longestWait
	env.Stdin, env.Confirm, env.Edit, env.Emit = nil, nil, nil, nil
	// Outside a repository the server still starts, so that each call can say what is wrong.
	if git, err := gitstore.Open(env.Dir); err == nil {
		// The worktree that the server was started in may be removed while it runs.
		if env.Git, err = gitstore.Open(git.CommonDir()); err == nil {
			context.AfterFunc(ctx, func() { _ = env.Git.Close() })
		}
		_ = git.Close()
	}
	s := &Server{env: env}
	s.sdk = sdk.NewServer(&sdk.Implementation{Name: "lodestar", Version: version}, &sdk.ServerOptions{
		Instructions:       instructions,
		SubscribeHandler:   func(_ context.Context, req *sdk.SubscribeRequest) error { return s.subscribe(ctx, req.Params.URI) },
		UnsubscribeHandler: func(_ context.Context, req *sdk.UnsubscribeRequest) error { return s.unsubscribe(req.Params.URI) },
	})
	tools := workerTools()
	if all {
		tools = append(tools, leadTools()...)
	}
	for _, t := range tools {
		t.register(s, all)
	}
	s.addResources()
	s.addPrompts()
	return s
}

// ServeStreams speaks the protocol on a pair of streams until the input ends or ctx is cancelled.
func (s *Server) ServeStreams(ctx context.Context, in io.Reader, out io.Writer) error {
	return s.sdk.Run(ctx, &sdk.IOTransport{Reader: io.NopCloser(in), Writer: openWriter{out}})
}

type openWriter struct{ io.Writer }

func (openWriter) Close() error { return nil }

func (s *Server) addPrompts() {
	for _, phase := range guide.Phases() {
		argument := &sdk.PromptArgument{Name: "plan", Description: "the plan's id"}
		if phase.Name == "plan" {
			argument = &sdk.PromptArgument{Name: "goal", Description: "what the plan should achieve"}
		}
		prompt := &sdk.Prompt{Name: phase.Name, Description: phase.When, Arguments: []*sdk.PromptArgument{argument}}
		s.sdk.AddPrompt(prompt, func(_ context.Context, req *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
			text := phase.Text + "\nA command such as `lodestar task claim` is the tool task_claim, where this server offers it.\n"
			if given := req.Params.Arguments[argument.Name]; given != "" {
				text += "\nThe " + argument.Name + ": " + given + "\n"
			}
			return &sdk.GetPromptResult{Description: phase.When, Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: text}}}}, nil
		})
	}
}
