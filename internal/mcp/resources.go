package mcp

import (
	"context"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"lodestar/internal/ops"
	"lodestar/internal/ops/plans"
	"lodestar/internal/ops/report"
	"lodestar/internal/ops/tasks"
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
		contents := &sdk.ResourceContents{URI: req.Params.URI, MIMEType: jsonType, Text: string(text)}
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{contents}}, nil
	}
	add := func(path, name, about string) {
		resource := sdk.Resource{URI: scheme + path, Name: name, Description: about, MIMEType: jsonType}
		s.sdk.AddResource(&resource, read)
	}
	addTemplate := func(path, name, about string) {
		template := sdk.ResourceTemplate{URITemplate: scheme + path, Name: name, Description: about, MIMEType: jsonType}
		s.sdk.AddResourceTemplate(&template, read)
	}
	add("status", "status", report.Status.Summary)
	add("plans", "plans", plans.PlanList.Summary)
	addTemplate("plans/{plan}", "plan", plans.PlanShow.Summary)
	addTemplate("plans/{plan}/tasks/{task}", "task", tasks.TaskShow.Summary)
}

// resourcePage bounds the lists in a resource, which cannot be paged.
const resourcePage = 200

// read returns a resource: the data of the operation that shows it.
func (s *Server) read(ctx context.Context, uri string) ([]byte, error) {
	env := s.env
	page := ops.Page{Limit: new(resourcePage)}
	switch path := strings.Split(strings.TrimPrefix(uri, scheme), "/"); {
	case uri == scheme+"status":
		reply := report.Status.Do(ctx, env, report.StatusRequest{})
		if reply.OK {
			reply.Data.Now = time.Time{} // or it would change without end
		}
		return content(uri, reply)
	case path[0] != "plans" || !strings.HasPrefix(uri, scheme):
	case len(path) == 1:
		return content(uri, plans.PlanList.Do(ctx, env, page))
	case len(path) == 2:
		request := plans.PlanShowRequest{PlanRequest: ops.PlanRequest{Plan: path[1]}, Page: page}
		return content(uri, plans.PlanShow.Do(ctx, env, request))
	case len(path) == 4 && path[2] == "tasks":
		return content(uri, tasks.TaskShow.Do(ctx, env, ops.TaskRequest{Task: path[1] + "/" + path[3]}))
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
