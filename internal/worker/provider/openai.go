package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"lodestar/internal/worker/model"
)

type openAIModel struct {
	model.Endpoint
	chat openai.ChatCompletionService
}

func newOpenAI(e model.Endpoint) model.Model {
	options := []option.RequestOption{
		option.WithEnvironmentProduction(), option.WithMaxRetries(0), option.WithAPIKey(e.Key),
	}
	if e.BaseURL != "" {
		options = append(options, option.WithBaseURL(e.BaseURL))
	}
	return &openAIModel{e, openai.NewChatCompletionService(options...)}
}

func (m *openAIModel) Reply(ctx context.Context, req model.Request, delta func(string)) (reply model.Reply, err error) {
	params, err := m.params(req)
	if err != nil {
		return reply, err
	}
	x := &exchange{stall: m.Stall}
	stream := m.chat.NewStreaming(ctx, params, option.WithHTTPClient(x))
	defer func() { _ = stream.Close() }()
	var text, reasoning strings.Builder
	var finish string
	// positions says which call each of the stream's indexes now stands for.
	positions := map[int64]int{}
	for stream.Next() {
		chunk := stream.Current()
		if u := chunk.Usage; u.PromptTokens+u.CompletionTokens > 0 {
			cached := min(u.PromptTokensDetails.CachedTokens, u.PromptTokens)
			written := min(u.PromptTokensDetails.CacheWriteTokens, u.PromptTokens-cached)
			uncached := u.PromptTokens - cached - written
			reply.Usage = model.Usage{Input: uncached, CacheRead: cached, CacheWrite: written, Output: u.CompletionTokens}
		}
		for _, choice := range chunk.Choices {
			if piece := choice.Delta.Content + choice.Delta.Refusal; piece != "" {
				text.WriteString(piece)
				delta(piece)
			}
			var thought string
			rawThought := choice.Delta.JSON.ExtraFields["reasoning_content"].Raw()
			_ = json.Unmarshal([]byte(rawThought), &thought) // most servers have none
			reasoning.WriteString(thought)
			if choice.Delta.Refusal != "" {
				reply.Stop = model.Refused
			}
			for _, part := range choice.Delta.ToolCalls {
				// Some compatible servers give every call the index 0, and only a new id tells them apart.
				at, known := positions[part.Index]
				if !known || part.Function.Name != "" && part.ID != "" && part.ID != reply.Calls[at].ID {
					positions[part.Index] = len(reply.Calls)
					reply.Calls = append(reply.Calls, model.Call{ID: part.ID})
				}
				call := &reply.Calls[positions[part.Index]]
				call.Name = cmp.Or(call.Name, part.Function.Name)
				call.Arguments += part.Function.Arguments
				if extra := part.JSON.ExtraFields["extra_content"].Raw(); strings.HasPrefix(extra, "{") {
					call.Extra = extra
				}
			}
			finish = cmp.Or(choice.FinishReason, finish)
		}
	}
	if refusal, ok := errors.AsType[*ssestream.StreamError](stream.Err()); ok {
		return reply, x.failure(nil, refusal.Event.Data)
	}
	if stream.Err() != nil || finish == "" {
		return reply, x.failure(stream.Err(), nil)
	}
	reply.Text, reply.Reasoning = text.String(), reasoning.String()
	switch finish {
	case "error", "abort", "aborted", "insufficient_system_resource":
		// That is how compatible servers end a reply that they could not complete.
		return reply, x.failure(fmt.Errorf("it ended for the reason %q", finish), nil)
	case "length":
		reply.Stop = model.Cut
	case "content_filter":
		reply.Stop = model.Refused
	}
	return reply, nil
}

func (m *openAIModel) params(req model.Request) (openai.ChatCompletionNewParams, error) {
	params := openai.ChatCompletionNewParams{
		Model: m.Model, Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(req.System)},
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	}
	if req.NoReasoning {
		params.ReasoningEffort = openai.ReasoningEffortNone
	}
	if m.MaxTokens > 0 {
		params.MaxCompletionTokens = openai.Int(int64(m.MaxTokens))
	}
	for _, tool := range req.Tools {
		function := openai.FunctionDefinitionParam{Name: tool.Name, Description: openai.String(tool.Description)}
		if err := json.Unmarshal(tool.Schema, &function.Parameters); err != nil {
			return params, err
		}
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(function))
	}
	for _, message := range req.Messages {
		for _, result := range message.Results {
			if result.IsError {
				result.Text = "Error: " + result.Text // the protocol has no field for it
			}
			params.Messages = append(params.Messages, openai.ToolMessage(result.Text, result.CallID))
		}
		if message.Role == model.Assistant {
			params.Messages = append(params.Messages, assistantMessage(message))
		} else if message.Text != "" {
			params.Messages = append(params.Messages, openai.UserMessage(message.Text))
		}
	}
	return params, nil
}

func assistantMessage(message model.Message) openai.ChatCompletionMessageParamUnion {
	var said openai.ChatCompletionAssistantMessageParam
	if message.Text != "" || len(message.Calls) == 0 {
		said.Content.OfString = openai.String(cmp.Or(message.Text, "(empty)")) // some servers refuse an empty message
	}
	if message.Reasoning != "" && len(message.Calls) > 0 {
		said.SetExtraFields(map[string]any{"reasoning_content": message.Reasoning})
	}
	for _, call := range message.Calls {
		made := openai.ChatCompletionMessageFunctionToolCallParam{ID: call.ID}
		made.Function.Name = call.Name
		made.Function.Arguments = string(call.Object())
		if call.Extra != "" {
			made.SetExtraFields(map[string]any{"extra_content": json.RawMessage(call.Extra)})
		}
		said.ToolCalls = append(said.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: &made})
	}
	return openai.ChatCompletionMessageParamUnion{OfAssistant: &said}
}
