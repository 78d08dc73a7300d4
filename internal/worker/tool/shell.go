package tool

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"lodestar/internal/shell"
	"lodestar/internal/worker/permit"
)

type shellArgs struct {
	Command string `json:"command"`
}

// Shell returns the tool that runs commands in dir, each for a limited time.
func Shell(dir string, limit time.Duration) Tool {
	description := fmt.Sprintf("Run a command with sh in the worktree, without input, for at most %s. "+
		"What it leaves running is killed. "+
		"A person may have to allow it first, so prefer the other tools, "+
		"and plain commands without redirections or substitutions.", limit)
	return define("shell", description, permit.Command, permit.Ask, func(a shellArgs) (Action, error) {
		return Action{permit.Request{Subject: a.Command}, func(ctx context.Context, update func(string)) (string, error) {
			out := &capture{update: update}
			res, err := shell.Run(ctx, shell.Command{Line: a.Command, Dir: dir, Timeout: limit, Copy: out})
			text := string(out.kept)
			if out.dropped > 0 {
				text += fmt.Sprintf("\n[%d more bytes were not kept. The output ended like this.]\n%s", out.dropped, res.Output)
			}
			switch {
			case err != nil:
				return "", err
			case res.TimedOut:
				return "", fmt.Errorf("the command was killed at its time limit of %s\n%s", limit, text)
			case !res.OK():
				return "", fmt.Errorf("the command ended with status %d\n%s", res.Exit, text)
			}
			return text, nil
		}}, nil
	})
}

// capture keeps a command's output, and passes it on in whole lines. Of a flood it passes on a sample every second.
type capture struct {
	update          func(string)
	kept            []byte
	passed, dropped int
	last            time.Time
}

func (c *capture) Write(p []byte) (int, error) {
	const mostKept, flood, sample = 16 << 20, 64 << 10, 1 << 10
	room := min(len(p), mostKept-len(c.kept))
	c.kept = append(c.kept, p[:room]...)
	c.dropped += len(p) - room
	if len(c.kept) > flood && time.Since(c.last) < time.Second {
		return len(p), nil
	}
	lines := c.kept[c.passed:]
	lines = lines[:bytes.LastIndexByte(lines, '\n')+1]
	c.passed += len(lines)
	if len(c.kept) > flood && len(lines) > sample {
		_, lines, _ = bytes.Cut(lines[len(lines)-sample:], []byte("\n"))
	}
	c.last = time.Now()
	if len(lines) > 0 {
		c.update(string(lines))
	}
	return len(p), nil
}
