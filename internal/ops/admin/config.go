package admin

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/phrase"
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
var ConfigGet = ops.Op[ConfigGetRequest, ConfigResult]{Info: ops.Info{
	Name: "config.get", Effect: ops.Reads, Summary: "Show the project settings",
	Explain: `Gives the settings in force, defaults included. Every clone shares them.`,
}, Func: func(c *ops.Call, req ConfigGetRequest) (ConfigResult, error) { return setting(c, req.Key) }}

func setting(c *ops.Call, key string) (res ConfigResult, err error) {
	config, err := c.Open()
	if err != nil {
		return res, err
	}
	value := reflect.ValueOf(config).Elem()
	if key == "" {
		res.Stored, err = c.SettingsText()
		if err != nil {
			return res, err
		}
	} else {
		value, err = strictyaml.Field(config, key)
		if err != nil {
			return res, ops.Refuse(ops.InvalidInput, "%v", err)
		}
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
		return phrase.ShortDuration(d)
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

// ConfigSetRequest changes one setting.
type ConfigSetRequest struct {
	Key   string `json:"key" cli:"arg" jsonschema:"a setting such as lease.ttl"`
	Value string `json:"value" cli:"arg" jsonschema:"its value, as YAML for a list; empty restores the default"`
}

// ConfigSet changes one setting.
var ConfigSet = ops.Op[ConfigSetRequest, ConfigResult]{Info: ops.Info{
	Name: "config.set", Effect: ops.Writes, Summary: "Change one setting",
	Explain: `"config get" lists the keys. A command that is set here is trusted in this clone, and in no other.`,
}, Func: func(c *ops.Call, req ConfigSetRequest) (ConfigResult, error) {
	err := changeSettings(c, "", func(s *settings.Settings) error { return strictyaml.Set(s, req.Key, req.Value) })
	if err != nil {
		return ConfigResult{}, err
	}
	return setting(c, req.Key)
}}

// ConfigImportRequest merges a file into the settings.
type ConfigImportRequest struct {
	File string `json:"file" cli:"arg" jsonschema:"a YAML file; - is standard input"`
}

// ConfigImport merges a file into the settings.
var ConfigImport = ops.Op[ConfigImportRequest, ConfigResult]{Info: ops.Info{
	Name: "config.import", Effect: ops.Writes, Summary: "Merge a YAML file into the settings",
	Explain: `Keys that the file lacks stay, a list replaces the old one, and null restores a default. An unknown key is an error, and nothing is stored.`,
}, Func: func(c *ops.Call, req ConfigImportRequest) (ConfigResult, error) {
	data, err := c.ReadText(req.File)
	if err != nil {
		return ConfigResult{}, err
	}
	err = changeSettings(c, req.File, func(s *settings.Settings) error { return strictyaml.Merge(data, s) })
	if err != nil {
		return ConfigResult{}, err
	}
	return setting(c, "")
}}

// changeSettings applies a change, and trusts the commands that it supplies.
func changeSettings(c *ops.Call, file string, change func(*settings.Settings) error) error {
	var alone settings.Settings
	err := change(&alone)
	if err == nil {
		return storeSettings(c, alone.Commands(), change)
	}
	if errors.Is(err, plan.ErrTooLarge) {
		return err
	}
	if file != "" {
		return ops.Refuse(ops.InvalidInput, "%s: %v", file, err)
	}
	// A value from the command line has no line to point to.
	if fault, ok := errors.AsType[*textfile.Error](err); ok {
		return ops.Refuse(ops.InvalidInput, "%s", fault.Message)
	}
	return ops.Refuse(ops.InvalidInput, "%v", err)
}

func storeSettings(c *ops.Call, supplied []settings.Command, change func(*settings.Settings) error) error {
	if err := c.Identify(); err != nil {
		return err
	}
	err := c.State.UpdateSettings(c.Ctx, c.Event("", "change settings"), func(s *settings.Settings) error {
		if err := change(s); err != nil {
			return err
		}
		if err := s.Validate(); err != nil {
			return ops.Refuse(ops.InvalidInput, "%v", err)
		}
		noteUnknownScopes(c, s)
		if err := state.CheckBranch(s.Target); s.Target != "" && err != nil {
			return ops.Refuse(ops.InvalidInput, "target: %v", err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, command := range supplied {
		if err := c.TrustList().Add(command.Run); err != nil {
			return err
		}
	}
	return nil
}

// noteUnknownScopes warns of checks that would never run, as after a typing error. Their plan may also be yet to come.
func noteUnknownScopes(c *ops.Call, s *settings.Settings) {
	for _, scope := range slices.Sorted(maps.Keys(s.ChecksFor)) {
		planID, task, _ := strings.Cut(scope, "/")
		known := false
		err := c.State.ViewPlan(planID, func(p *state.Plan) error {
			known = task == "" || p.Node(task) != nil
			return nil
		})
		if err != nil || !known {
			c.Warn("checks_for names %q, which is neither a plan nor a PLAN/TASK here", scope)
		}
	}
}
