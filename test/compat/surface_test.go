package compat

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/cli"
	"lodestar/internal/flow"
	"lodestar/internal/ops"
	"lodestar/internal/schema"
	"lodestar/internal/settings"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

const dataDir = "../../testdata/compat"

func TestMain(m *testing.M) { os.Exit(apptest.Main(m)) }

// surface is a set of promises, one a line. Each is worded so that a compatible change only adds lines.
type surface map[string]bool

func (s surface) add(format string, args ...any) { s[fmt.Sprintf(format, args...)] = true }

// without returns the lines that other lacks, sorted.
func (s surface) without(other surface) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(line string) bool { return other[line] })
}

// TestSurface holds the program against testdata/compat/surface. UPDATE_GOLDEN=1 adds to those files, and never removes.
func TestSurface(t *testing.T) {
	t.Parallel()
	for name, list := range map[string]func(*testing.T, surface){
		"commands": listCommands, "results": listResults, "errors": listErrors, "settings": listSettings,
		"mcp": listMCP, "http": listRoutes, "go": listExports, "worker": listWorker, "flows": listFlows,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			today, pinned, file := surface{}, surface{}, filepath.Join(dataDir, "surface", name+".txt")
			list(t, today)
			require.NotEmpty(t, today)
			text, err := os.ReadFile(file)
			require.True(t, err == nil || errors.Is(err, fs.ErrNotExist), err)
			for line := range strings.Lines(string(text)) {
				pinned[strings.TrimSpace(line)] = true
			}
			if os.Getenv("UPDATE_GOLDEN") != "" {
				maps.Copy(pinned, today)
				gittest.Write(t, ".", file, strings.Join(pinned.without(nil), "\n")+"\n")
			}
			if gone := pinned.without(today); len(gone) > 0 {
				t.Errorf("users rely on these, and they are gone:\n%s", strings.Join(gone, "\n"))
			}
			if added := today.without(pinned); len(added) > 0 {
				t.Errorf("these are new; to promise them for good, run make pin:\n%s", strings.Join(added, "\n"))
			}
		})
	}
}

func listCommands(_ *testing.T, s surface) { s.addCommand(cli.Describe()) }

func (s surface) addCommand(d cli.Description) {
	s.add("%s", d.Path)
	for _, alias := range d.Aliases {
		s.add("%s: alias %s", d.Path, alias)
	}
	parameter := func(name string, p cli.Parameter) {
		s.add("%s: %s %s", d.Path, name, p.Kind)
		if p.Repeated {
			s.add("%s: %s repeats", d.Path, name)
		}
		if !p.Required && p.Kind != reflect.Bool {
			s.add("%s: %s optional", d.Path, name)
		}
	}
	for i, arg := range d.Args {
		parameter(fmt.Sprintf("argument %d %s", i+1, arg.Name), arg)
	}
	for _, flag := range d.Flags {
		parameter("--"+flag.Name, flag)
		if flag.Short != "" {
			s.add("%s: -%s is --%s", d.Path, flag.Short, flag.Name)
		}
	}
	for _, sub := range d.Commands {
		s.addCommand(sub)
	}
}

func listResults(t *testing.T, s surface) {
	results := map[string]reflect.Type{"reply": reflect.TypeFor[ops.Reply[struct{}]](), "--version": reflect.TypeFor[cli.Version]()}
	for _, command := range cli.Describe().Leaves() {
		if command.Result != nil {
			results[strings.TrimPrefix(command.Path, "lodestar ")] = command.Result
		}
	}
	for name, result := range results {
		described, err := schema.For(result)
		require.NoError(t, err, name)
		s.addFields(name+": ", described)
	}
}

// addFields adds the type of all that is below path. The values of a field that has few are listed once, by its name.
func (s surface) addFields(path string, of *jsonschema.Schema) {
	below := func(step string, field *jsonschema.Schema) {
		if field == nil {
			return
		}
		s.add("%s%s %s", path, step, cmp.Or(field.Type, strings.Join(field.Types, "|"), "any"))
		for _, value := range field.Enum {
			s.add("value of %s: %v", step, value)
		}
		s.addFields(path+step, field)
	}
	for name, field := range of.Properties {
		below("."+name, field)
	}
	below("[]", of.Items)
	if of.AdditionalProperties != nil && of.AdditionalProperties.Not == nil {
		below(".*", of.AdditionalProperties)
	}
}

func listErrors(_ *testing.T, s surface) {
	for status, codes := range ops.ExitCodes() {
		for _, code := range codes {
			s.add("%s exits %d", code, status)
		}
	}
}

func listSettings(_ *testing.T, s surface) { s.addSetting("", reflect.TypeFor[settings.Settings]()) }

func listFlows(_ *testing.T, s surface) { s.addSetting("", reflect.TypeFor[flow.Definition]()) }

func (s surface) addSetting(key string, of reflect.Type) {
	switch of.Kind() {
	case reflect.Pointer:
		s.addSetting(key, of.Elem())
	case reflect.Slice:
		s.addSetting(key+"[]", of.Elem())
	case reflect.Map:
		s.addSetting(key+".*", of.Elem())
	case reflect.Struct:
		keys := 0
		for field := range of.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" && name != "-" {
				keys++
				s.addSetting(strings.TrimPrefix(key+"."+name, "."), field.Type)
			}
		}
		if keys == 0 {
			s.add("%s any", key)
		}
	default:
		s.add("%s %s", key, of.Kind())
		if choices, ok := reflect.Zero(of).Interface().(interface{ Choices() []string }); ok {
			for _, choice := range choices.Choices() {
				s.add("%s can be %s", key, choice)
			}
		}
	}
}

func TestOnlyABreakRemovesALine(t *testing.T) {
	command := func(flags ...cli.Parameter) surface {
		s := surface{}
		s.addCommand(cli.Description{Path: "lodestar x", Flags: flags})
		return s
	}
	limit := cli.Parameter{Name: "limit", Kind: reflect.Int}
	assert.Empty(t, command(limit).without(command(limit, cli.Parameter{Name: "all", Kind: reflect.Bool})))
	assert.NotEmpty(t, command(limit).without(command()))
	assert.NotEmpty(t, command(limit).without(command(cli.Parameter{Name: "limit", Kind: reflect.String})))
	assert.NotEmpty(t, command(limit).without(command(cli.Parameter{Name: "limit", Kind: reflect.Int, Required: true})))
}
