// Package lsp asks a language server what it knows of a checkout. It speaks the little of the Language Server Protocol
// that symbols, references and diagnostics need.
package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"
)

var errProtocol = errors.New("it does not speak the Language Server Protocol on its standard output")

// Refusal is a server's error in answer to one request. The server goes on working.
type Refusal struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (r *Refusal) Error() string { return r.Message }

// object is the protocol's JSON on its way out.
type object = map[string]any

// conn is a JSON-RPC connection to a server.
type conn struct {
	rpc    *jsonrpc2.Conn
	lastID atomic.Uint64

	// closed is closed when the server has ended, and broken then says why.
	closed chan struct{}
	broken error
}

// stream carries messages over a server's pipes.
type stream struct {
	in  *bufio.Reader
	out io.Writer
	// readErr is why reading ended.
	readErr error
}

func (s *stream) WriteObject(message any) error {
	return jsonrpc2.VSCodeObjectCodec{}.WriteObject(s.out, message)
}

func (s *stream) ReadObject(message any) error {
	// The codec would wait for ever on a program that prints its usage and not a Content header.
	first, err := s.in.Peek(1)
	if err == nil && first[0] != 'C' {
		line, _ := s.in.Peek(s.in.Buffered()) // These bytes have been read already.
		s.readErr = fmt.Errorf("%w: it printed %.200q", errProtocol, line)
		return s.readErr
	}
	s.readErr = jsonrpc2.VSCodeObjectCodec{}.ReadObject(s.in, message)
	if s.readErr != nil && !pipeEnded(s.readErr) {
		s.readErr = fmt.Errorf("%w: %w", errProtocol, s.readErr)
	}
	return s.readErr
}

// Close leaves the pipes open, so that the server has time to exit with a status of its own.
func (*stream) Close() error { return nil }

func pipeEnded(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, os.ErrClosed)
}

// handler is told of all that a server says unasked, in order.
type handler func(method string, params json.RawMessage)

// Handle passes a message on, and answers it if it is a request.
func (h handler) Handle(ctx context.Context, rpc *jsonrpc2.Conn, req *jsonrpc2.Request) {
	var params json.RawMessage
	if req.Params != nil {
		params = *req.Params
	}
	h(req.Method, params)
	if !req.Notif {
		// Reading has to go on meanwhile, or both sides could wait for the other to read.
		go func() { _ = rpc.Reply(ctx, req.ID, defaultAnswer(req.Method, params)) }()
	}
}

// defaultAnswer leaves every setting at the server's default, and agrees to all else.
func defaultAnswer(method string, params json.RawMessage) any {
	var asked struct{ Items []json.RawMessage }
	if method == "workspace/configuration" && json.Unmarshal(params, &asked) == nil {
		return make([]any, len(asked.Items))
	}
	return nil
}

// connect starts to read messages, and goes on until the stream ends.
func connect(pipes *stream, h jsonrpc2.Handler) *jsonrpc2.Conn {
	silent := jsonrpc2.SetLogger(log.New(io.Discard, "", 0))
	return jsonrpc2.NewConn(context.Background(), pipes, h, silent)
}

// notify reports no error: a server that cannot be written to has ended, which whoever waits for it learns.
func (c *conn) notify(method string, params any) {
	_ = c.rpc.Notify(context.Background(), method, params)
}

// call sends a request, and decodes its answer into result unless that is nil.
func (c *conn) call(ctx context.Context, method string, params, result any) error {
	// Ids start at 1, since a server may take 0 for no id.
	id := jsonrpc2.PickID(jsonrpc2.ID{Num: c.lastID.Add(1)})
	var answer json.RawMessage
	err := c.rpc.Call(ctx, method, params, &answer, id)
	if refused, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return fmt.Errorf("%s: %w", method, &Refusal{Code: int(refused.Code), Message: refused.Message})
	}
	if err != nil {
		return c.whyUnanswered(ctx, method)
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(answer, result)
}

// whyUnanswered waits for the end of the server or of ctx, and returns that as an error.
func (c *conn) whyUnanswered(ctx context.Context, method string) error {
	select {
	case <-c.closed:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return fmt.Errorf("no answer to %s: %w", method, context.Cause(ctx))
	}
	return c.broken
}
