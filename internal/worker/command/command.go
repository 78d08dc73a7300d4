// Package command is the command line of lodestar-worker.
package command

import (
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
	last := s.run(ctx, o, err)
	s.events.Emit(last)
	return exitStatus(last.Outcome)
}

// run sets a worker up and runs it, unless the command line was wrong. It returns the last event.
func (s *setup) run(ctx context.Context, o options, usageErr error) event.Event {
	ended := func(outcome event.Outcome, text string) event.Event {
		return event.Event{Type: event.Ended, Outcome: outcome, Text: text}
	}
	if usageErr != nil {
		return ended(event.Unusable, usageErr.Error()+"; see: lodestar worker --help")
	}
	w, prompt, err := s.assemble(ctx, o)
	if ctx.Err() != nil {
		return ended(event.Interrupted, "the worker was interrupted")
	}
	if err != nil {
		return ended(event.Unusable, s.redact(err.Error()))
	}
	return w.Run(ctx, prompt)
}

func exitStatus(outcome event.Outcome) int {
	switch outcome {
	case event.Finished:
		return 0
	case event.Unusable:
		return 2
	case event.TurnLimit, event.CostLimit, event.ContextFull:
		return 4
	case event.Interrupted:
		return 6
	case event.Limited:
		return agentcmd.ExitLimited
	default:
		return 1
	}
}
