package worker

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"lodestar/internal/ask"
	"lodestar/internal/phrase"
	"lodestar/internal/worker/permit"
)

// Person answers what the rules leave open.
type Person interface {
	// Ask calls asked once the question can be answered, with its id, if it has one, and its words.
	Ask(ctx context.Context, req permit.Request, asked func(id, text string)) (ask.Answer, error)
}

// AskByFile is a person who answers with "lodestar ask".
type AskByFile struct {
	Box ask.Box
	// From says who asks.
	From ask.Ask
	// Memory may gain the answer from another worker that asked the same.
	Memory permit.Memory
	// Posted, if set, is called once an ask can be seen.
	Posted func()
}

// Ask implements Person.
func (a AskByFile) Ask(ctx context.Context, req permit.Request, asked func(id, text string)) (ask.Answer, error) {
	const pollInterval = 100 * time.Millisecond
	a.From.Tool, a.From.Subject = req.Tool, req.Subject
	posted, err := a.Box.Post(a.From)
	if err != nil {
		return ask.Answer{}, err
	}
	defer posted.Withdraw()
	if a.Posted != nil {
		a.Posted()
	}
	subject := phrase.Quoted(req.Subject)
	text := fmt.Sprintf("asks to use %s: %s\nanswer with: lodestar ask allow %s", req.Tool, subject, posted.ID)
	asked(posted.ID, text)
	for tick := time.Tick(pollInterval); ; {
		select {
		case <-ctx.Done():
			return ask.Answer{}, ctx.Err()
		case <-tick:
		}
		if answer, ok := posted.Answered(); ok {
			return answer, nil
		}
		if answer, ok := a.Memory.Recall(req); ok {
			return answer, nil
		}
	}
}

// AskAtTerminal is a person at the terminal.
type AskAtTerminal struct {
	In  *bufio.Reader
	Out io.Writer
}

// Ask implements Person. The end of the input denies.
func (p AskAtTerminal) Ask(ctx context.Context, req permit.Request, asked func(id, text string)) (ask.Answer, error) {
	asked("", fmt.Sprintf("asks to use %s: %s", req.Tool, phrase.Quoted(req.Subject)))
	answered := make(chan ask.Answer, 1)
	go func() { answered <- p.read() }()
	select {
	case <-ctx.Done():
		return ask.Answer{}, ctx.Err()
	case answer := <-answered:
		return answer, nil
	}
}

func (p AskAtTerminal) read() ask.Answer {
	for {
		_, _ = fmt.Fprint(p.Out, "Allow? [y]es, [n]o, [a]lways or ne[v]er in this run; a reason may follow: ")
		line, err := p.In.ReadString('\n')
		word, reason, _ := strings.Cut(strings.TrimSpace(line), " ")
		answer := ask.Answer{Reason: strings.TrimSpace(reason)}
		switch strings.ToLower(strings.TrimRight(word, ",:.")) {
		case "y", "yes":
			answer.Allow = true
		case "a", "always":
			// "a different command, please" is no consent.
			answer.Allow, answer.Remember = true, true
			if reason != "" && len(word) == 1 {
				continue
			}
		case "v", "never":
			answer.Remember = true
		case "n", "no":
		default:
			if err == nil {
				continue
			}
		}
		return answer
	}
}
