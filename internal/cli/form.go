package cli

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lodestar/internal/ops"
)

// form fills a request from a command line, as the tags of its fields say.
type form struct {
	flags  *pflag.FlagSet
	fields []*field
}

// field is one field of a request.
type field struct {
	value               reflect.Value
	name, help          string
	arg, text, required bool
	// takes is the name of a flag's value, where that is not the flag's own.
	takes string
	// rest marks the argument that takes what follows "--".
	rest bool
	// bare marks a flag whose value may also be given as an argument.
	bare bool
	// files holds what was given to the file form of free text.
	files []string
	given bool
}

func newForm(cmd *cobra.Command, request reflect.Value) *form {
	f := &form{flags: cmd.Flags()}
	f.add(request)
	for _, field := range f.fields {
		if field.arg {
			cmd.Use += " " + field.placeholder()
		} else if field.bare {
			cmd.Use += " [" + strings.ToUpper(field.name) + "]"
		}
	}
	return f
}

func (f *form) add(request reflect.Value) {
	for spec, value := range request.Fields() {
		kind := spec.Tag.Get("cli")
		if spec.Anonymous {
			f.add(value)
		}
		if spec.Anonymous || kind == "-" {
			continue
		}
		field := &field{
			value: value, name: cmp.Or(spec.Tag.Get("flag"), strings.ReplaceAll(ops.FieldName(spec), "_", "-")),
			help: spec.Tag.Get("jsonschema"), takes: spec.Tag.Get("value"), bare: spec.Tag.Get("bare") == "true",
			arg: kind == "arg" || kind == "rest", rest: kind == "rest", text: kind == "text", required: ops.FieldRequired(spec),
		}
		f.fields = append(f.fields, field)
		if field.arg {
			continue
		}
		if flag := f.flags.VarPF(field, field.name, "", field.fullHelp()); field.kind() == reflect.Bool {
			flag.NoOptDefVal = "true"
		}
		if field.text {
			f.flags.StringArrayVar(&field.files, field.fileFlag(), nil, "read --"+field.name+" from `FILE`; - is standard input")
		}
	}
}

// fileFlag names the file form of free text. A body is given by --file.
func (f *field) fileFlag() string {
	if f.name == "body" {
		return "file"
	}
	return f.name + "-file"
}

func (f *field) placeholder() string {
	name := strings.ToUpper(f.name)
	if f.value.Kind() == reflect.Slice {
		name += "..."
	}
	if f.rest {
		name = "-- " + name
	}
	if !f.required {
		name = "[" + name + "]"
	}
	return name
}

func (f *field) fullHelp() string {
	switch {
	case !f.arg && f.value.Kind() == reflect.Slice:
		return f.help + " (repeatable)"
	case !f.arg && f.required:
		return f.help + " (required)"
	}
	return f.help
}

// argumentHelp is the part of --help that explains the arguments, which cobra leaves out.
func (f *form) argumentHelp() (help string) {
	for _, field := range f.fields {
		if field.arg || field.bare {
			help = cmp.Or(help, "\n\nArguments:") + fmt.Sprintf("\n  %-9s %s", strings.ToUpper(field.name), field.help)
		}
	}
	return help
}

// kind returns the kind of one value.
func (f *field) kind() reflect.Kind {
	if t := f.value.Type(); t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		return t.Elem().Kind()
	}
	return f.value.Kind()
}

// Type implements pflag.Value, which shows it as the name of the flag's value unless it is "bool".
func (f *field) Type() string {
	switch kind := f.kind(); {
	case kind == reflect.Bool:
		return "bool"
	case f.text:
		return "TEXT"
	case kind != reflect.String:
		return "N"
	}
	return cmp.Or(f.takes, strings.ToUpper(f.name))
}

// String implements pflag.Value. No flag has a default here: defaults are the operation's.
func (f *field) String() string {
	if f.Type() == "bool" {
		return "false"
	}
	return ""
}

// Set implements pflag.Value.
func (f *field) Set(text string) error {
	target := f.value
	f.given = true
	switch target.Kind() {
	case reflect.Slice:
		target.Set(reflect.Append(target, reflect.ValueOf(text)))
		return nil
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	return parseInto(target, text)
}

// usage returns the command with its arguments and its own flags.
func (f *form) usage(info ops.Info) string {
	words := append([]string{"lodestar"}, strings.Split(info.Name, ".")...)
	for _, field := range f.fields {
		word := "--" + field.name
		if field.Type() != "bool" {
			word += " " + field.Type()
		}
		switch {
		case field.arg:
			word = field.placeholder()
		case field.value.Kind() == reflect.Slice:
			word = "[" + word + "]..."
		case !field.required:
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// fill sets what flag parsing did not: arguments, text from files, and answers to questions.
func (f *form) fill(a *app, args []string) error {
	for _, field := range f.fields {
		if dash := f.flags.ArgsLenAtDash(); field.rest && dash >= 0 {
			field.value.Set(reflect.ValueOf(args[dash:]))
			args = args[:dash]
		}
	}
	for _, field := range f.fields {
		isArgument := field.arg && !field.rest || field.bare
		for isArgument && len(args) > 0 && (!field.given || field.value.Kind() == reflect.Slice) {
			if err := field.Set(args[0]); err != nil {
				return err
			}
			args = args[1:]
		}
	}
	if len(args) > 0 && slices.ContainsFunc(f.fields, func(field *field) bool { return field.bare }) {
		return fmt.Errorf("unexpected argument %q: give the text once, and in quotes if it has several words", args[0])
	}
	if len(args) > 0 {
		return fmt.Errorf("unexpected argument %q", args[0])
	}
	readStdin := false
	for _, field := range f.fields {
		for _, name := range field.files {
			if field.given && field.value.Kind() != reflect.Slice {
				return fmt.Errorf("give --%s or --%s, once", field.name, field.fileFlag())
			}
			if name == "-" && readStdin {
				return fmt.Errorf("only one flag can read standard input, and --%s is the second", field.fileFlag())
			}
			readStdin = readStdin || name == "-"
			data, err := a.env().ReadInput(name, ops.MaxTextBytes)
			if err != nil {
				return err
			}
			if err := field.Set(string(data)); err != nil {
				return err
			}
		}
		if field.required && !field.given {
			if err := a.askFor(field); err != nil {
				return f.withEarlierArgument(field, err)
			}
		}
	}
	return nil
}

// withEarlierArgument says what became of the argument that was given, since it may have been meant as the missing one.
func (f *form) withEarlierArgument(missing *field, err error) error {
	for _, earlier := range f.fields {
		if missing.arg && earlier.arg && earlier.given && earlier.value.Kind() == reflect.String {
			return fmt.Errorf("%w (%q was taken as %s)", err, earlier.value.String(), earlier.placeholder())
		}
	}
	return err
}

func parseInto(target reflect.Value, text string) error {
	switch target.Kind() {
	case reflect.Bool:
		on, err := strconv.ParseBool(text)
		target.SetBool(on)
		if err != nil {
			return fmt.Errorf("%q is neither true nor false", text)
		}
	case reflect.Int:
		n, err := strconv.ParseInt(text, 10, 32)
		target.SetInt(n)
		if err != nil {
			return fmt.Errorf("%q is not a whole number", text)
		}
	default:
		target.SetString(text)
	}
	return nil
}
