// Package mcp offers Lodestar's operations over the Model Context Protocol. It holds no rules.
package mcp

import (
	"context"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"lodestar/internal/ops"
	"lodestar/internal/prompt/guide"
	"lodestar/plan"
)

// longestWait ends a wait before hosts give up on the call, which they do after 60 seconds.
const longestWait = 50 * time.Second

const instructions = `Lodestar shares a plan's tasks among agents. Call agent_join once, then pass your name as "agent" on every call, since sub-agents share this server.
The loop is task_claim, work in the returned worktree, task_tick, task_done. Pass the claim's lease_id as "lease"; on lease_lost, stop. task_ask puts a question to a person.
"task" is PLAN/ID or a bare id. "dir" is the checkout that you work in, needed only for backlog tasks. Durations are written like 15m; waits end after 50s.
Each "next" entry names a tool: intent task.claim is task_claim. A flag in a message is an argument: --next-action is next_action.`

// maxRequestBytes has room for the largest plan file with JSON's escapes, so that it is the operation that refuses a
// text, with too_large, and not the transport.
const maxRequestBytes = 2 * plan.MaxFileBytes

// Server serves one repository to any number of agents.
type Server struct {
	sdk *sdk.Server
	// env is what every call starts from.
	env           ops.Env
	subscriptions subscriptions
	// life ends every request and the background work, each of which holds busy for reading.
	life context.Context
	end  context.CancelFunc
	busy sync.RWMutex
}

// New returns a server with the tools of a working agent, or with all. A run's worker gets only those that it
// may call. It serves until ctx is cancelled.
func New(ctx context.Context, env ops.Env, all bool, version string) *Server {
	// The server's directory and terminal are not the agents', and its standard input is the protocol.
	env.Served, env.Elsewhere, env.LongestWait = true, true, longestWait
	env.Stdin, env.Confirm, env.Edit, env.Emit = nil, nil, nil, nil
	env.Git, _ = ops.OpenLasting(env.Dir) // outside a repository the server still starts, and each call says what is wrong
	s := &Server{env: env}
	s.life, s.end = context.WithCancel(ctx)
	// Left to itself, the SDK also promises logs and changes to the lists.
	capabilities := &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Resources: &sdk.ResourceCapabilities{}}
	supervised := servesWorker(ctx, env)
	told, tools := supervisedInstructions, supervisedTools()
	if !supervised {
		told, tools = instructions, workerTools()
		capabilities.Prompts = &sdk.PromptCapabilities{}
	}
	if !supervised && all {
		tools = append(tools, leadTools()...)
	}
	s.sdk = sdk.NewServer(&sdk.Implementation{Name: "lodestar", Version: version}, &sdk.ServerOptions{
		Instructions:       told,
		Capabilities:       capabilities,
		SubscribeHandler:   s.subscribe,
		UnsubscribeHandler: s.unsubscribe,
	})
	s.sdk.AddReceivingMiddleware(s.whileAlive)
	for _, t := range tools {
		t.register(s, all)
	}
	s.addResources()
	if !supervised { // the prompts are about planning, claiming and merging
		s.addPrompts()
	}
	return s
}

// whileAlive cancels a request when the server stops. The SDK would let a waiting claim run on, and take a task
// for nobody.
func (s *Server) whileAlive(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		s.busy.RLock()
		defer s.busy.RUnlock()
		if err := s.life.Err(); err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.life, cancel)()
		return next(ctx, method, req)
	}
}

// Close cancels what is running, waits for it to clean up, and closes the repository.
func (s *Server) Close() {
	s.end()
	s.busy.Lock()
	defer s.busy.Unlock()
	if s.env.Git != nil {
		_ = s.env.Git.Close() // everything written is already durable
	}
}

func (s *Server) addPrompts() {
	for _, phase := range guide.Phases() {
		argument := &sdk.PromptArgument{Name: "plan", Description: "the plan's id"}
		if phase.Name == "plan" {
			argument = &sdk.PromptArgument{Name: "goal", Description: "what the plan should achieve"}
		}
		prompt := &sdk.Prompt{Name: phase.Name, Description: phase.When, Arguments: []*sdk.PromptArgument{argument}}
		s.sdk.AddPrompt(prompt, func(_ context.Context, req *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
			text := phase.Text +
				"\nA command such as `lodestar task claim` is the tool task_claim, where this server offers it.\n"
			if given := req.Params.Arguments[argument.Name]; given != "" {
				text += "\nThe " + argument.Name + ": " + given + "\n"
			}
			message := &sdk.PromptMessage{Role: "user", Content: &sdk.TextContent{Text: text}}
			return &sdk.GetPromptResult{Description: phase.When, Messages: []*sdk.PromptMessage{message}}, nil
		})
	}
}
