package ops

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/internal/state/record"
	"lodestar/internal/strictyaml"
	"lodestar/internal/textfile"
	"lodestar/plan"
)

// ConfigGetRequest asks for one setting, or for all.
type ConfigGetRequest struct {
	Key string `json:"key,omitempty" cli:"arg" jsonschema:"a setting such as lease.ttl; by default all"`
}

// ConfigResult is a setting's value, defaults included.
type ConfigResult struct {
	Key string `json:"key"`
	// Value is a string, a boolean, a list or an object, as the key has it.
	Value any `json:"value"`
	// YAML is the same as it is written in a file.
	YAML string `json:"yaml"`
	// Stored is the YAML of only the settings that were set. It is given when all are asked for.
	Stored string `json:"stored,omitempty"`
}

// ConfigGet reads settings.
var ConfigGet = Op[ConfigGetRequest, ConfigResult]{Info{
	Name: "config.get", Effect: Reads, Summary: "Show the project settings",
	Explain: `Gives the settings in force, defaults included. Every clone shares them.`,
}, func(c *call, req ConfigGetRequest) (ConfigResult, error) { return c.setting(req.Key) }}

func (c *call) setting(key string) (res ConfigResult, err error) {
	config, err := c.open()
	if err != nil {
		return res, err
	}
	value := reflect.ValueOf(config).Elem()
	if key == "" {
		res.Stored, err = c.settingsText()
	} else if value, err = strictyaml.Field(config, key); err != nil {
		err = refuse(InvalidInput, "%v", err)
	}
	if err != nil {
		return res, err
	}
	text, err := record.Marshal(value.Interface())
	res.Key, res.Value, res.YAML = key, plainValue(value), string(text)
	if scalar, ok := res.Value.(string); ok {
		res.YAML = scalar + "\n"
	}
	return res, err
}

// plainValue turns a setting into what JSON can show, under the names that it has in YAML.
func plainValue(v reflect.Value) any {
	if d, ok := reflect.TypeAssert[time.Duration](v); ok {
		return shortDuration(d)
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
		return plainValue(v.Elem())
	case reflect.String:
		return v.String()
	case reflect.Slice:
		items := []any{}
		for _, item := range v.Seq2() {
			items = append(items, plainValue(item))
		}
		return items
	case reflect.Map:
		entries := map[string]any{}
		for key, value := range v.Seq2() {
			entries[key.String()] = plainValue(value)
		}
		return entries
	case reflect.Struct:
		fields := map[string]any{}
		for spec, value := range v.Fields() {
			key, _, _ := strings.Cut(spec.Tag.Get("yaml"), ",")
			fields[key] = plainValue(value)
		}
		return fields
	}
	return v.Interface()
}

func (c *call) settingsText() (string, error) {
	if _, err := c.open(); err != nil {
		return "", err
	}
	stored, err := c.state.StoredSettings()
	if err != nil {
		return "", err
	}
	return settingsYAML(&stored)
}

func settingsYAML(s *settings.Settings) (string, error) {
	text, err := record.Marshal(s)
	return strings.TrimPrefix(string(text), "{}\n"), err
}

// ConfigSetRequest changes one setting.
type ConfigSetRequest struct {
	Key   string `json:"key" cli:"arg" jsonschema:"a setting such as lease.ttl"`
	Value string `json:"value" cli:"arg" jsonschema:"its value, as YAML for a list; empty restores the default"`
}

// ConfigSet changes one setting.
var ConfigSet = Op[ConfigSetRequest, ConfigResult]{Info{
	Name: "config.set", Effect: Writes, Summary: "Change one setting",
	Explain: `"config get" lists the keys. A command that is set here is trusted in this clone, and in no other.`,
}, func(c *call, req ConfigSetRequest) (ConfigResult, error) {
	err := c.changeSettings("", func(s *settings.Settings) error { return strictyaml.Set(s, req.Key, req.Value) })
	if err != nil {
		return ConfigResult{}, err
	}
	return c.setting(req.Key)
}}

// ConfigImportRequest merges a file into the settings.
type ConfigImportRequest struct {
	File string `json:"file" cli:"arg" jsonschema:"a YAML file; - is standard input"`
}

// ConfigImport merges a file into the settings.
var ConfigImport = Op[ConfigImportRequest, ConfigResult]{Info{
	Name: "config.import", Effect: Writes, Summary: "Merge a YAML file into the settings",
	Explain: `Keys that the file lacks stay, a list replaces the old one, and null restores a default. An unknown key is an error, and nothing is stored.`,
}, func(c *call, req ConfigImportRequest) (ConfigResult, error) {
	data, err := c.env.ReadInput(req.File, MaxTextBytes)
	if err == nil {
		err = c.changeSettings(req.File, func(s *settings.Settings) error { return strictyaml.Merge(data, s) })
	}
	if err != nil {
		return ConfigResult{}, err
	}
	return c.setting("")
}}

// changeSettings applies a change, and trusts the commands that it supplies.
func (c *call) changeSettings(file string, change func(*settings.Settings) error) error {
	var alone settings.Settings
	if err := change(&alone); errors.Is(err, plan.ErrTooLarge) {
		return err
	} else if fault, ok := errors.AsType[*textfile.Error](err); ok && file == "" {
		return refuse(InvalidInput, "%s", fault.Message)
	} else if err != nil {
		return refuse(InvalidInput, "%s", strings.TrimPrefix(fmt.Sprintf("%s: %v", file, err), ": "))
	}
	return c.storeSettings(alone.Commands(), change)
}

func (c *call) storeSettings(supplied []settings.Command, change func(*settings.Settings) error) error {
	if err := c.identify(); err != nil {
		return err
	}
	err := c.state.UpdateSettings(c.ctx, c.event("", "change settings"), func(s *settings.Settings) error {
		if err := change(s); err != nil {
			return err
		}
		if err := s.Validate(); err != nil {
			return refuse(InvalidInput, "%v", err)
		}
		c.noteUnknownScopes(s)
		if err := state.CheckBranch(s.Target); s.Target != "" && err != nil {
			return refuse(InvalidInput, "target: %v", err)
		}
		return nil
	})
	for _, command := range supplied {
		if err == nil {
			err = c.trustList().Add(command.Run)
		}
	}
	return err
}

// noteUnknownScopes warns of checks that would never run, as after a typing error. Their plan may also be yet to come.
func (c *call) noteUnknownScopes(s *settings.Settings) {
	for _, scope := range slices.Sorted(maps.Keys(s.ChecksFor)) {
		planID, task, _ := strings.Cut(scope, "/")
		known := false
		_ = c.state.ViewPlan(planID, func(p *state.Plan) error { known = task == "" || p.Node(task) != nil; return nil })
		if !known {
			c.warn("checks_for names %q, which is neither a plan nor a PLAN/TASK here", scope)
		}
	}
}
