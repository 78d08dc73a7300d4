package tool

import (
	"context"
	"encoding/json"
	"io"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"lodestar/internal/agentcmd"
	"lodestar/internal/mcp"
	"lodestar/internal/ops"
	"lodestar/internal/worker/permit"
)

// Lodestar returns the operations that any host's worker may use, from Lodestar's MCP server run in this process.
func Lodestar(ctx context.Context, env ops.Env) (tools []Tool, stop func(), err error) {
	server := mcp.New(ctx, env, true, "builtin")
	requests, toServer := io.Pipe()
	answers, toClient := io.Pipe()
	go func() { _ = toClient.CloseWithError(server.ServeStreams(requests, toClient)) }()
	session, offered, err := connect(ctx, &sdk.IOTransport{Reader: answers, Writer: toServer, MaxLineLength: -1})
	if err != nil {
		server.Close()
		return nil, nil, err
	}
	for _, t := range offered {
		if slices.Contains(agentcmd.WorkerTools(), t.Name) {
			tools = append(tools, asSelf(session, t, env.Dir))
		}
	}
	return tools, func() { server.Close(); _ = session.Close() }, nil
}

// asSelf takes away the arguments with which a caller acts as another agent, or in another checkout.
func asSelf(session *sdk.ClientSession, t *sdk.Tool, dir string) Tool {
	if schema, ok := t.InputSchema.(map[string]any); ok {
		properties, _ := schema["properties"].(map[string]any)
		delete(properties, "agent")
		delete(properties, "dir")
		schema["additionalProperties"] = false
	}
	offered := remote(session, t, t.Name, permit.Allow, 0)
	call := offered.prepare
	offered.prepare = func(given []byte) (Action, error) {
		var arguments map[string]json.RawMessage
		if err := json.Unmarshal(given, &arguments); err != nil {
			return Action{}, err
		}
		arguments["dir"], _ = json.Marshal(dir) // a string always has a JSON form
		placed, _ := json.Marshal(arguments)
		action, _ := call(placed)
		subject, err := canonical(given)
		action.Subject = string(subject)
		return action, err
	}
	return offered
}
