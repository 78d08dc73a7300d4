package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/phrase"
	"lodestar/internal/shell"
)

// Timeout is how long a notifier may take over one event.
const Timeout = 30 * time.Second

// Send runs the notifier in dir once for each event, ends those that outlast timeout, and logs the failures. Events go
// in order, but a slow notifier holds the next one up for only a moment.
func Send[Event any](ctx context.Context, git *gitstore.Store, dir string, timeout time.Duration, events []Event) {
	const longestTurn = time.Second
	command := shell.Command{Line: Command(git), Dir: dir, Env: []string{insideVariable + "=1"}, Timeout: timeout}
	var running sync.WaitGroup
	for _, event := range events {
		ended := make(chan struct{})
		running.Go(func() {
			defer close(ended)
			Log(git, run(ctx, command, event))
		})
		select {
		case <-ended:
		case <-time.After(longestTurn):
		}
	}
	running.Wait()
}

func run(ctx context.Context, command shell.Command, event any) error {
	var input strings.Builder
	encoder := json.NewEncoder(&input)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(event); err != nil {
		return err
	}
	command.Input = input.String()
	result, err := shell.Run(ctx, command)
	var failure string
	switch {
	case err != nil:
		failure = "could not be run: " + err.Error()
	case result.TimedOut:
		failure = "was ended after " + phrase.ShortDuration(command.Timeout)
	case !result.OK():
		failure = fmt.Sprintf("exited with status %d", result.Exit)
	default:
		return nil
	}
	if output := shell.LastLines(result.Output, 3); output != "" {
		failure += ": " + output
	}
	return fmt.Errorf("the notifier %s\t%s", phrase.PlainLine(failure), command.Input)
}
