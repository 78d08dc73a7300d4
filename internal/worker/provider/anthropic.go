package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"
	"github.com/anthropics/anthropic-sdk-go/packages/param"

	"lodestar/internal/worker/model"
)

// anthropicMaxTokens is the default for a field that the Messages API requires.
const anthropicMaxTokens = 16384

type anthropicModel struct {
	model.Endpoint
	messages anthropic.MessageService
}

func newAnthropic(e model.Endpoint) model.Model {
	options := []option.RequestOption{option.WithEnvironmentProduction(), option.WithMaxRetries(0)}
	if e.Key != "" {
		options = append(options, option.WithAPIKey(e.Key))
	}
	if e.BaseURL != "" {
		options = append(options, option.WithBaseURL(e.BaseURL))
	}
	return &anthropicModel{e, anthropic.NewMessageService(options...)}
}

// block is a part of a reply as it grows. The SDK's own accumulator fails on arguments that were cut off.
type block struct {
	start           anthropic.ContentBlockStartEventContentBlockUnion
	text, signature strings.Builder
}

func (m *anthropicModel) Reply(ctx context.Context, req model.Request, delta func(string)) (model.Reply, error) {
	var reply model.Reply
	x := &exchange{stall: m.Stall}
	stream := m.messages.NewStreaming(ctx, m.params(req), option.WithHTTPClient(x))
	defer func() { _ = stream.Close() }()
	var blocks []*block
	for stream.Next() {
		switch e := stream.Current(); e.Type {
		case "message_start":
			u := e.Message.Usage
			reply.Usage = model.Usage{
				Input: u.InputTokens, Output: u.OutputTokens,
				CacheRead: u.CacheReadInputTokens, CacheWrite: u.CacheCreationInputTokens,
			}
		case "content_block_start":
			blocks = append(blocks, &block{start: e.ContentBlock})
		case "content_block_delta":
			if e.Index < 0 || e.Index >= int64(len(blocks)) {
				return reply, x.failure(errors.New("it added to a block that it had not started"), nil)
			}
			blocks[e.Index].text.WriteString(e.Delta.Text + e.Delta.PartialJSON + e.Delta.Thinking)
			blocks[e.Index].signature.WriteString(e.Delta.Signature)
			if e.Delta.Text != "" {
				delta(e.Delta.Text)
			}
		case "message_delta":
			// These counts are running totals, and any but the output may be left out.
			u, so := e.Usage, reply.Usage
			reply.Usage = model.Usage{
				Input: max(so.Input, u.InputTokens), Output: max(so.Output, u.OutputTokens),
				CacheRead: max(so.CacheRead, u.CacheReadInputTokens), CacheWrite: max(so.CacheWrite, u.CacheCreationInputTokens),
			}
			switch e.Delta.StopReason {
			case anthropic.StopReasonMaxTokens:
				reply.Stop = model.Cut
			case anthropic.StopReasonRefusal:
				reply.Stop = model.Refused
			case "model_context_window_exceeded":
				return reply, &model.Error{Fault: model.TooLong, Message: "the reply met the end of the context window"}
			}
		case "message_stop":
			var err error
			reply.Message, err = assemble(blocks)
			return reply, err
		}
	}
	var event []byte
	if refusal, ok := errors.AsType[*anthropic.Error](stream.Err()); ok {
		event = []byte(refusal.RawJSON())
	}
	return reply, x.failure(stream.Err(), event)
}

func assemble(blocks []*block) (m model.Message, err error) {
	var content []anthropic.ContentBlockParamUnion
	signed := false
	for _, b := range blocks {
		switch text := b.text.String(); b.start.Type {
		case "text":
			text = b.start.Text + text
			if strings.TrimSpace(text) != "" {
				m.Text += text
				content = append(content, anthropic.NewTextBlock(text))
			}
		case "tool_use":
			call := model.Call{ID: b.start.ID, Name: b.start.Name, Arguments: cmp.Or(text, b.start.JSON.Input.Raw())}
			m.Calls = append(m.Calls, call)
			content = append(content, anthropic.NewToolUseBlock(call.ID, call.Object(), call.Name))
		case "thinking":
			signed = true
			signature := b.start.Signature + b.signature.String()
			content = append(content, anthropic.NewThinkingBlock(signature, b.start.Thinking+text))
		case "redacted_thinking":
			signed = true
			content = append(content, anthropic.NewRedactedThinkingBlock(b.start.Data))
		}
	}
	if signed {
		m.Signed, err = json.Marshal(anthropic.NewAssistantMessage(content...))
	}
	return m, err
}

func (m *anthropicModel) params(req model.Request) anthropic.MessageNewParams {
	params := anthropic.MessageNewParams{
		Model:     m.Model,
		MaxTokens: int64(cmp.Or(m.MaxTokens, anthropicMaxTokens)),
		System:    []anthropic.TextBlockParam{{Text: req.System}},
	}
	for _, tool := range req.Tools {
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name:        tool.Name,
			Description: anthropic.String(tool.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](tool.Schema),
		}})
	}
	for i, message := range req.Messages {
		var content []anthropic.ContentBlockParamUnion
		for _, result := range message.Results {
			content = append(content, anthropic.NewToolResultBlock(result.CallID, result.Text, result.IsError))
		}
		if strings.TrimSpace(message.Text) != "" {
			content = append(content, anthropic.NewTextBlock(message.Text))
		}
		for _, call := range message.Calls {
			content = append(content, anthropic.NewToolUseBlock(call.ID, call.Object(), call.Name))
		}
		switch {
		case len(content) == 0: // the API refuses an empty message, and joins its neighbours
		case message.Signed != nil:
			params.Messages = append(params.Messages, param.Override[anthropic.MessageParam](message.Signed))
		default:
			if i == len(req.Messages)-1 {
				// The next turn then reads all of this from the provider's cache.
				*content[len(content)-1].GetCacheControl() = anthropic.NewCacheControlEphemeralParam()
			}
			role := anthropic.MessageParamRole(message.Role)
			params.Messages = append(params.Messages, anthropic.MessageParam{Role: role, Content: content})
		}
	}
	return params
}
