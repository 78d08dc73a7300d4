// Package tool holds what the built-in worker's model can do.
package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"lodestar/internal/worker/model"
	"lodestar/internal/worker/permit"
)

// Tool is something that a model can call.
type Tool struct {
	model.Tool
	// Kind says how permission rules read its subject, and Default applies where none does.
	Kind    permit.Kind
	Default permit.Verdict
	// prepare reads arguments that fit the schema. It changes nothing.
	prepare func(arguments []byte) (Action, error)
}

// Action is a call that is ready to run, if it is permitted.
type Action struct {
	permit.Request
	// Run may pass output to update on the way. Its error is for the model to read.
	Run func(ctx context.Context, update func(string)) (string, error)
}

// define makes a tool whose schema is that of Args.
func define[Args any](
	name, description string, kind permit.Kind, verdict permit.Verdict, prepare func(Args) (Action, error),
) Tool {
	schema, err := jsonschema.For[Args](nil)
	encoded, encodeErr := json.Marshal(schema)
	if err := cmp.Or(err, encodeErr); err != nil {
		panic(err) // arguments are strings, numbers and booleans
	}
	described := model.Tool{Name: name, Description: description, Schema: encoded}
	decodeAndPrepare := func(arguments []byte) (Action, error) {
		var args Args
		if err := json.Unmarshal(arguments, &args); err != nil {
			return Action{}, err
		}
		return prepare(args)
	}
	return Tool{Tool: described, Kind: kind, Default: verdict, prepare: decodeAndPrepare}
}

// Registry is the tools of one worker.
type Registry struct {
	tools   []Tool
	schemas []*jsonschema.Resolved
}

func (r *Registry) index(name string) int {
	return slices.IndexFunc(r.tools, func(t Tool) bool { return t.Name == name })
}

// Add offers tools. It leaves out, and reports, any whose name is taken or whose arguments could not be validated.
func (r *Registry) Add(tools ...Tool) (leftOut error) {
	for _, t := range tools {
		if err := r.add(t); err != nil {
			leftOut = errors.Join(leftOut, fmt.Errorf("tool %s is left out: %w", t.Name, err))
		}
	}
	return leftOut
}

func (r *Registry) add(t Tool) error {
	if r.index(t.Name) >= 0 {
		return errors.New("another has its name")
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(t.Schema, &schema); err != nil {
		return err
	}
	schema.Schema = nearestDraft(schema.Schema)
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	if schema.Type != "object" {
		return errors.New("its schema is not that of an object")
	}
	t.Tool = flattened(t.Tool)
	r.tools = append(r.tools, t)
	r.schemas = append(r.schemas, resolved)
	return nil
}

// flattened moves to a tool's description the keywords that providers refuse at the top of a schema. One such tool
// would fail every request. Arguments are still validated against the whole schema.
func flattened(t model.Tool) model.Tool {
	var top map[string]json.RawMessage
	_ = json.Unmarshal(t.Schema, &top) // it has been read as an object's schema
	moved := map[string]json.RawMessage{}
	for _, keyword := range []string{"oneOf", "anyOf", "allOf", "enum", "not"} {
		if value, ok := top[keyword]; ok {
			moved[keyword] = value
			delete(top, keyword)
		}
	}
	if len(moved) > 0 {
		rest, _ := json.Marshal(moved) // both came as JSON
		t.Schema, _ = json.Marshal(top)
		t.Description = strings.TrimSpace(t.Description + "\nThe arguments also have to fit this schema: " + string(rest))
	}
	return t
}

// nearestDraft returns which of the two drafts that can be validated is the nearer to the one that a schema names.
func nearestDraft(named string) string {
	if strings.Contains(named, "/draft-0") {
		return "http://json-schema.org/draft-07/schema#"
	}
	return ""
}

// Described returns what the model is told.
func (r *Registry) Described() (described []model.Tool) {
	for _, t := range r.tools {
		described = append(described, t.Tool)
	}
	return described
}

func (r *Registry) names() string {
	var names []string
	for _, t := range r.tools {
		names = append(names, t.Name)
	}
	return strings.Join(names, ", ")
}

// Check refuses a rule that can never apply. A misspelt refusal would otherwise let everything through.
func (r *Registry) Check(rule permit.Rule) error {
	at := slices.IndexFunc(r.tools, func(t Tool) bool { return rule.Covers(t.Name) })
	if at < 0 {
		return fmt.Errorf("rule %q names no tool; there are %s", rule, r.names())
	}
	return rule.Check(r.tools[at].Kind)
}

// Prepare validates a call against its tool's schema, and says what it would do.
func (r *Registry) Prepare(call model.Call) (Action, error) {
	at := r.index(call.Name)
	if call.Name == "" {
		return Action{}, errors.New(`the call is not a JSON object with "name" and "arguments"`)
	} else if at < 0 {
		return Action{}, fmt.Errorf("there is no tool %q; there are %s", call.Name, r.names())
	}
	arguments := []byte(cmp.Or(strings.TrimSpace(call.Arguments), "{}"))
	var value any
	if err := json.Unmarshal(arguments, &value); err != nil {
		return Action{}, fmt.Errorf("the arguments are not JSON: %w", err)
	}
	if err := r.schemas[at].Validate(value); err != nil {
		return Action{}, fmt.Errorf("the arguments do not fit the tool's schema: %w", err)
	}
	t := r.tools[at]
	action, err := t.prepare(arguments)
	action.Tool, action.Kind, action.Default = t.Name, t.Kind, t.Default
	return action, err
}
