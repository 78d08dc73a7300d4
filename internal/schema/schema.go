// Package schema derives JSON Schemas from the types of operations.
package schema

import (
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"lodestar/internal/ops"
	"lodestar/plan"
)

// For returns the schema of a type. It allows properties that it does not list, since later releases add fields.
func For(t reflect.Type) (*jsonschema.Schema, error) {
	codes := ops.ExitCodes()
	s, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[plan.Status]():    enum(plan.Statuses()...),
		reflect.TypeFor[plan.State]():     enum(plan.States()...),
		reflect.TypeFor[plan.ItemState](): enum(plan.ItemStates()...),
		reflect.TypeFor[plan.Kind]():      enum(plan.KindTask, plan.KindTest, plan.KindCheckpoint),
		reflect.TypeFor[plan.Severity]():  enum(plan.Error, plan.Warning),
		reflect.TypeFor[ops.Code]():       enum(slices.Concat(codes[:]...)...),
	}})
	if err != nil {
		return nil, err
	}
	relax(s)
	return s, nil
}

func enum[T ~string](values ...T) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		s.Enum = append(s.Enum, string(value))
	}
	return s
}

// relax opens objects to further properties, and says that lists are never null.
func relax(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil {
		s.AdditionalProperties = nil
	}
	if slices.Contains(s.Types, "array") {
		s.Type, s.Types = "array", nil
	}
	relax(s.Items)
	for _, property := range s.Properties {
		relax(property)
	}
}
