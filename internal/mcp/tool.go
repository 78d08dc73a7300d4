package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"lodestar/internal/ops"
	"lodestar/internal/ops/checks"
	"lodestar/internal/ops/flows"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/schema"
)

// tool is an operation that can be offered.
type tool interface {
	name() string
	register(s *Server, verbose bool)
}

type offered[Req, Res any] struct {
	op    *ops.Op[Req, Res]
	short string
}

func offer[Req, Res any](op *ops.Op[Req, Res], short string) tool {
	return offered[Req, Res]{op, short}
}

func (t offered[Req, Res]) name() string { return strings.ReplaceAll(t.op.Name, ".", "_") }

// caller holds the arguments that every tool takes besides its own.
type caller struct {
	Agent string `json:"agent"`
	Dir   string `json:"dir"`
}

// withheld names the argument of an operation that its tool does not take, if there is one.
func withheld(op string) string {
	switch op {
	case messages.Log.Name:
		return "follow" // a call has one result, so it cannot stream
	case checks.Check.Name:
		return "sign_off" // it is for people, and is always refused here
	}
	return ""
}

func (t offered[Req, Res]) register(s *Server, verbose bool) {
	input, err := schema.For(reflect.TypeFor[Req]())
	if err != nil {
		panic(err) // request types hold only what JSON can, which a test proves for every tool
	}
	if input.Properties == nil {
		input.Properties = map[string]*jsonschema.Schema{}
	}
	hidden := withheld(t.op.Name)
	delete(input.Properties, hidden)
	input.PropertyOrder = slices.DeleteFunc(input.PropertyOrder, func(name string) bool { return name == hidden })
	known := slices.Sorted(maps.Keys(input.Properties))
	input.Properties["agent"] = &jsonschema.Schema{Type: "string", Description: "the acting agent's name or id"}
	needDir := []string{tasks.TaskClaim.Name, landings.TaskDone.Name, checks.Check.Name, flows.FlowSubmit.Name}
	if verbose || slices.Contains(needDir, t.op.Name) {
		input.Properties["dir"] = &jsonschema.Schema{Type: "string", Description: "the checkout that the agent works in"}
	}
	for _, property := range input.Properties {
		// An argument that may be left out need not say that it may be null, and some hosts refuse a list of types.
		if len(property.Types) > 0 {
			property.Type, property.Types = property.Types[len(property.Types)-1], nil
		}
		if !verbose {
			property.Description = ""
		}
	}
	description := t.short
	if verbose {
		description = t.op.Summary + ". " + t.op.Explain
	}
	annotations := &sdk.ToolAnnotations{ReadOnlyHint: t.op.Effect == ops.Reads}
	if t.op.Effect == ops.Writes {
		annotations.DestructiveHint = new(false) // the protocol's default is true
	}
	declared := &sdk.Tool{Name: t.name(), Description: description, InputSchema: input, Annotations: annotations}
	s.sdk.AddTool(declared, func(ctx context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		req, who, err := parseArguments[Req](call.Params.Arguments, known, input.Required)
		if err != nil {
			return result(ops.Refusal[Res](&ops.Error{Code: ops.Usage, Message: err.Error()}))
		}
		return result(t.call(ctx, s, req, who))
	})
}

// parseArguments reads a tool's arguments into its request, and those that every tool takes.
func parseArguments[Req any](arguments json.RawMessage, known, required []string) (req Req, who caller, err error) {
	if err := checkNames(arguments, known, required); err != nil {
		return req, who, err
	}
	if err := decode(arguments, &req); err != nil {
		return req, who, err
	}
	err = decode(arguments, &who)
	return req, who, err
}

func (t offered[Req, Res]) call(ctx context.Context, s *Server, req Req, who caller) ops.Reply[Res] {
	env := s.env
	if who.Agent != "" && who.Agent != env.Agent {
		env.Agent, env.Lease = who.Agent, "" // the lease that the server was started with is its own agent's
	}
	if who.Dir != "" {
		there, done, err := env.InCheckout(who.Dir)
		if err != nil {
			return ops.Refusal[Res](err)
		}
		defer done()
		env = there
	}
	return t.op.Do(ctx, env, req)
}

// checkNames refuses a missing argument, and a mistyped one, which would otherwise be ignored.
func checkNames(arguments json.RawMessage, known, required []string) error {
	var given map[string]json.RawMessage
	if err := decode(arguments, &given); err != nil {
		return errors.New("the arguments are not an object")
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if name != "agent" && name != "dir" && !slices.Contains(known, name) {
			taken := append([]string{"agent"}, known...)
			return fmt.Errorf("unknown argument %q: this tool takes %s", name, strings.Join(taken, ", "))
		}
	}
	for _, name := range required {
		if value, ok := given[name]; !ok || string(value) == "null" {
			return fmt.Errorf("missing argument %q", name)
		}
	}
	return nil
}

func decode(arguments json.RawMessage, v any) error {
	if len(arguments) == 0 {
		return nil
	}
	err := json.Unmarshal(arguments, v)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		kinds := map[reflect.Kind]string{
			reflect.String: "a string", reflect.Bool: "a boolean", reflect.Int: "an integer", reflect.Slice: "an array",
		}
		name := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
		want := cmp.Or(kinds[wrong.Type.Kind()], wrong.Type.String())
		return fmt.Errorf("argument %q has a JSON %s where %s belongs", name, wrong.Value, want)
	}
	return err
}

func encode(v any) (json.RawMessage, error) {
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSpace(text.Bytes()), err
}

// result gives a reply in the command line's envelope, both structured and as text for hosts that show only that.
func result[Res any](reply ops.Reply[Res]) (*sdk.CallToolResult, error) {
	text, err := encode(reply)
	content := []sdk.Content{&sdk.TextContent{Text: string(text)}}
	return &sdk.CallToolResult{Content: content, StructuredContent: text, IsError: !reply.OK}, err
}
