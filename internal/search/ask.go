package search

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"lodestar/internal/apikey"
	"lodestar/internal/gitcmd"
	"lodestar/internal/process"
	"lodestar/internal/shell"
)

// Ask runs the companion at program. One that outlasts the request's patience by half is killed, with all that it
// started.
func Ask(ctx context.Context, program string, req Request) (res Result, err error) {
	if limit := req.TimeLimit * 3 / 2; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %v", limit))
		defer cancel()
	}
	req.Protocol = Protocol
	input, err := json.Marshal(req)
	if err != nil {
		return res, err
	}
	var output bytes.Buffer
	var stderr shell.Tail
	cmd := exec.Command(program, "answer")
	cmd.Env = append(gitcmd.Environ(), apikey.Environ(apikey.Embeddings)...)
	cmd.Stdin = bytes.NewReader(input)
	cmd.Stdout = &output
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	group, err := process.Start(cmd, true)
	if err != nil {
		return res, err
	}
	defer group.Kill()
	defer context.AfterFunc(ctx, group.Kill)()
	err = cmd.Wait()
	if ctx.Err() != nil {
		return res, context.Cause(ctx)
	}
	if err != nil {
		return res, fmt.Errorf("%w: %s", err, strings.TrimPrefix(shell.LastLines(stderr.String(), 3), "error: "))
	}
	if err := json.Unmarshal(output.Bytes(), &res); err != nil {
		return res, fmt.Errorf("its answer cannot be read: %w", err)
	}
	return res, nil
}
