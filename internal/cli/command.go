package cli

import (
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"lodestar/internal/ops"
	"lodestar/internal/schema"
)

// command is one leaf of the command tree.
type command interface {
	info() ops.Info
	build(*app, *cobra.Command)
}

// bound is the command for an operation: its flags come from the request's type, and render prints its result.
type bound[Req, Res any] struct {
	op     *ops.Op[Req, Res]
	render func(*printer, *Res)
}

func bind[Req, Res any](op *ops.Op[Req, Res], render func(*printer, *Res)) command {
	return bound[Req, Res]{op, render}
}

func (b bound[Req, Res]) info() ops.Info { return b.op.Info }

func (b bound[Req, Res]) build(a *app, cmd *cobra.Command) {
	define[Req, Res](a, cmd, b.op.Info, func(cmd *cobra.Command, req Req) {
		env := a.env()
		env.Emit = func(result any) {
			res, _ := result.(*Res)
			show(a, success(res), b.render)
		}
		show(a, b.op.Do(cmd.Context(), env, req), b.render)
	})
}

// define gives cmd the flags of Req, with --explain and --schema, and makes it call run with the filled request.
func define[Req, Res any](a *app, cmd *cobra.Command, info ops.Info, run func(*cobra.Command, Req)) {
	var req Req
	form := newForm(cmd, reflect.ValueOf(&req).Elem())
	cmd.Long = info.Summary + ".\n\n" + info.Explain + form.argumentHelp()
	if a.defined != nil {
		a.defined(form, reflect.TypeFor[Res]())
	}
	cmd.Args = cobra.ArbitraryArgs
	a.addCompletion(cmd, form)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if a.explain {
			command := "lodestar " + strings.ReplaceAll(info.Name, ".", " ")
			a.printExplanation(explanation{command, info.Summary, info.Explain, form.usage(info)})
			return nil
		}
		if a.schema {
			a.printSchema(reflect.TypeFor[ops.Reply[Res]]())
			return nil
		}
		if err := form.fill(a, args); err != nil {
			if refusal := ops.Classify(err); refusal.Code != ops.Internal {
				show(a, ops.Refusal[Res](refusal), nil)
				return nil
			}
			return err
		}
		run(cmd, req)
		return nil
	}
}

// explanation is the data of --explain.
type explanation struct {
	Command string `json:"command"`
	Summary string `json:"summary"`
	Explain string `json:"explain"`
	Usage   string `json:"usage"`
}

func (a *app) printExplanation(e explanation) {
	show(a, success(&e), func(p *printer, e *explanation) {
		p.line("%s", e.Usage)
		p.line("%s.", e.Summary)
		for paragraph := range strings.Lines(e.Explain) {
			p.hanging("", 0, strings.TrimSuffix(paragraph, "\n"))
		}
	})
}

func (a *app) printSchema(t reflect.Type) {
	s, err := schema.For(t)
	if err != nil {
		show(a, ops.Refusal[struct{}](err), nil)
		return
	}
	s.Schema = "https://json-schema.org/draft/2020-12/schema"
	a.printJSON(s)
}
