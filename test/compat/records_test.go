package compat

import (
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"lodestar/internal/flow"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
)

// recordTypes gives the type of the records by the first part of their path.
var recordTypes = map[string]reflect.Type{
	"config.yaml": reflect.TypeFor[settings.Settings](),
	"plan.yaml":   reflect.TypeFor[plan.Plan](),
	"agent.yaml":  reflect.TypeFor[state.Identity](),
	"tasks":       reflect.TypeFor[plan.Task](),
	"inbox":       reflect.TypeFor[state.Message](),
	"handoffs":    reflect.TypeFor[state.Handoff](),
	"verdicts":    reflect.TypeFor[state.Judgement](),
	"grants":      reflect.TypeFor[state.Grant](),
	"flows":       reflect.TypeFor[flow.Step](),
}

// A field that no stored state holds could be renamed without a test noticing.
func TestTheStatesHoldEveryStoredField(t *testing.T) {
	t.Parallel()
	all, held := surface{}, surface{}
	for _, of := range append(slices.Collect(maps.Values(recordTypes)), reflect.TypeFor[flow.Definition]()) {
		addStored(all, held, of, nil)
	}
	states, err := filepath.Glob(filepath.Join(dataDir, "state-*"))
	require.NoError(t, err)
	for _, state := range states {
		repo := unbundle(t, state)
		for ref := range strings.FieldsSeq(gittest.Git(t, repo, "for-each-ref", "--format=%(refname)", "refs/lodestar/")) {
			for file := range strings.FieldsSeq(gittest.Git(t, repo, "ls-tree", "-r", "--name-only", ref)) {
				top, _, _ := strings.Cut(file, "/")
				of := recordTypes[top]
				if ref == "refs/lodestar/config" && top == "flows" {
					of = reflect.TypeFor[flow.Definition]()
				}
				if of != nil && path.Ext(file) == ".yaml" {
					var record any
					require.NoError(t, yaml.Unmarshal([]byte(gittest.Git(t, repo, "cat-file", "blob", ref+":"+file)), &record))
					addStored(all, held, of, record)
				}
			}
		}
	}
	assert.Empty(t, all.without(held), "extend write-state.sh with these, and have it write a new state")
}

// addStored adds each field below a type to all, and those that a decoded value has to held.
func addStored(all, held surface, of reflect.Type, value any) {
	fields, _ := value.(map[string]any)
	switch of.Kind() {
	case reflect.Pointer:
		addStored(all, held, of.Elem(), value)
	case reflect.Slice, reflect.Map:
		items, _ := value.([]any)
		for _, item := range slices.Concat(items, slices.Collect(maps.Values(fields)), []any{nil}) {
			addStored(all, held, of.Elem(), item)
		}
	case reflect.Struct:
		for field := range of.Fields() {
			switch name, option, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
			case option == "inline":
				addStored(all, held, field.Type, value)
			case name != "" && name != "-":
				all.add("%s: %s", of, name)
				if fields[name] != nil {
					held.add("%s: %s", of, name)
				}
				addStored(all, held, field.Type, fields[name])
			}
		}
	}
}
