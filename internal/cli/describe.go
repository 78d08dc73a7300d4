package cli

import (
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Description is the program, a group or a command, as --help shows it.
type Description struct {
	// Path is what is typed: "lodestar task claim".
	Path             string
	Aliases          []string
	Summary, Explain string
	Args, Flags      []Parameter
	Examples         []Example
	// Result is the type of the data that --json prints; nil for a group.
	Result reflect.Type
	// Commands is sorted by name, and empty for a command.
	Commands []Description
}

// Parameter is an argument or a flag.
type Parameter struct {
	Name, Short string
	// Value is how the value is shown, "DURATION" or "[TASK]"; empty for a switch.
	Value, Help        string
	Kind               reflect.Kind
	Required, Repeated bool
	// FileOf names the flag whose text this one reads from a file.
	FileOf string
}

// Describe returns the tree of commands, for the reference, the man pages and the tests of compatibility.
func Describe() Description {
	a := &app{args: []string{cobra.ShellCompRequestCmd}} // which has every command built
	types := describer{forms: map[*pflag.FlagSet]*form{}, results: map[*pflag.FlagSet]reflect.Type{}}
	a.defined = func(f *form, result reflect.Type) { types.forms[f.flags], types.results[f.flags] = f, result }
	root := a.root()
	root.InitDefaultHelpFlag()
	return types.describe(root)
}

// Leaves lists the commands at and below d, without their groups.
func (d Description) Leaves() (leaves []Description) {
	if len(d.Commands) == 0 {
		return []Description{d}
	}
	for _, sub := range d.Commands {
		leaves = append(leaves, sub.Leaves()...)
	}
	return leaves
}

// describer holds the types of commands, by their flags.
type describer struct {
	forms   map[*pflag.FlagSet]*form
	results map[*pflag.FlagSet]reflect.Type
}

func (types describer) describe(cmd *cobra.Command) Description {
	d := Description{
		Path: cmd.CommandPath(), Aliases: cmd.Aliases, Summary: cmd.Short, Explain: cmd.Long,
		Examples: examples(cmd.CommandPath()), Result: types.results[cmd.Flags()],
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { d.Flags = append(d.Flags, describeFlag(flag)) })
	if f := types.forms[cmd.Flags()]; f != nil {
		d.Explain = strings.TrimSuffix(strings.TrimPrefix(cmd.Long, cmd.Short+".\n\n"), f.argumentHelp())
		for _, field := range f.fields {
			if field.arg {
				d.Args = append(d.Args, field.parameter(Parameter{Name: field.name, Value: field.placeholder(), Help: field.help}))
			} else if field.text {
				d.Flags[slices.IndexFunc(d.Flags, func(p Parameter) bool { return p.Name == field.fileFlag() })].FileOf = field.name
			}
		}
	}
	for _, sub := range cmd.Commands() {
		d.Commands = append(d.Commands, types.describe(sub))
	}
	slices.SortFunc(d.Commands, func(a, b Description) int { return strings.Compare(a.Path, b.Path) })
	return d
}

func describeFlag(flag *pflag.Flag) Parameter {
	p := Parameter{Name: flag.Name, Short: flag.Shorthand, Kind: reflect.String}
	p.Value, p.Help = pflag.UnquoteUsage(flag)
	if p.Value == "" {
		p.Kind = reflect.Bool
	}
	if field, ok := flag.Value.(*field); ok {
		return field.parameter(p)
	}
	return p
}

// parameter adds the field's type to p.
func (f *field) parameter(p Parameter) Parameter {
	p.Kind, p.Required, p.Repeated = f.kind(), f.required, f.value.Kind() == reflect.Slice
	return p
}
