// Package command is the command line of lodestar-worker.
package command

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"syscall"

	"github.com/spf13/pflag"

	"lodestar/internal/agentcmd"
	"lodestar/internal/ops"
	"lodestar/internal/schema"
	"lodestar/internal/worker/event"
	"lodestar/internal/worker/model"
)

const (
	summary = `Work on a prompt in this git worktree with a model, given only an API key`
	usage   = `lodestar worker [flags] PROMPT...
  lodestar worker [flags] < FILE
  lodestar worker [flags] --resume [PROMPT...]`
	explanation = `This is the worker that "lodestar run --host builtin" starts, and it also works alone.
The key is read from ANTHROPIC_API_KEY or OPENAI_API_KEY. The model can read, write, edit and search the worktree, and use
Lodestar's operations. For the shell and the tools of MCP servers it asks: at the terminal, or else through "lodestar ask".
Lasting settings, prices and MCP servers go in .git/lodestar/worker.yaml.`
)

const help = summary + ".\n\n" + explanation + "\n\nUsage:\n  " + usage + `

Examples:
  lodestar worker --allow 'shell(go test *)' "Fix the failing test in ./api"
  lodestar worker --price 3,15 --max-cost 2 --deny '{write,edit}(docs/**)' < task.md
  lodestar worker --provider openai --base-url http://127.0.0.1:11434/v1 --model qwen3 "Explain main.go"

Flags:
%s
Exit status: 0 finished, 1 failed, 2 wrong usage, settings or key, 4 a limit was met, 6 interrupted, 75 try again later.
`

// describe answers --help, --explain and --schema as lodestar's own commands do.
func describe(o options, wantsHelp bool) {
	switch out := json.NewEncoder(os.Stdout); {
	case o.schema:
		s, _ := schema.For(reflect.TypeFor[event.Event]()) // an event holds only what JSON can
		s.Schema = "https://json-schema.org/draft/2020-12/schema"
		_ = out.Encode(s)
	case o.json:
		data := map[string]string{"command": "lodestar worker", "summary": summary, "explain": explanation, "usage": usage}
		_ = out.Encode(ops.Reply[map[string]string]{OK: true, Data: &data, Next: []ops.Next{}, Warnings: []string{}})
	case wantsHelp:
		flags, _ := Describe()
		fmt.Printf(help, flags.FlagUsagesWrapped(120))
	default:
		fmt.Printf("  %s\n%s.\n%s\n", usage, summary, explanation)
	}
}

// Main runs the program with the process's arguments and streams, and returns its exit status. open reaches a model.
func Main(open func(model.Endpoint) model.Model) int {
	o, err := parse(defaults(), os.Args[1:])
	if wantsHelp := errors.Is(err, pflag.ErrHelp); wantsHelp || o.explain || o.schema {
		describe(o, wantsHelp)
		return 0
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	s := &setup{open: open, events: &event.Stream{}, redact: func(text string) string { return text }}
	defer s.close()
	if o.json {
		s.events.Add(event.Lines(os.Stdout))
	} else {
		s.events.Add((&printer{out: os.Stdout, progress: os.Stderr}).print)
	}
	last := event.Event{Type: event.Ended, Outcome: event.Unusable}
	if err != nil {
		last.Text = err.Error() + "; see: lodestar worker --help"
	} else if w, prompt, err := s.assemble(ctx, o); ctx.Err() != nil {
		last.Outcome, last.Text = event.Interrupted, "the worker was interrupted"
	} else if err != nil {
		last.Text = s.redact(err.Error())
	} else {
		last = w.Run(ctx, prompt)
	}
	s.events.Emit(last)
	if last.Outcome == event.Finished {
		return 0
	}
	return cmp.Or(map[event.Outcome]int{
		event.Unusable: 2, event.TurnLimit: 4, event.CostLimit: 4, event.ContextFull: 4, event.Interrupted: 6, event.Limited: agentcmd.ExitLimited,
	}[last.Outcome], 1)
}
