package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// shutdownGrace is how long calls may still take once the input has ended. Hosts send SIGTERM after about two seconds.
const shutdownGrace = 1500 * time.Millisecond

// ServeStreams speaks the protocol on a pair of streams until the input ends or the server is stopped.
func (s *Server) ServeStreams(in io.Reader, out io.Writer) error {
	output := &lockedWriter{to: out}
	messages, sink := io.Pipe()
	go func() { _ = sink.CloseWithError(dropInvalidLines(in, sink, output)) }()
	return s.sdk.Run(s.life, draining{&sdk.IOTransport{Reader: messages, Writer: output, MaxLineLength: -1}})
}

// dropInvalidLines passes on the lines that are messages and answers the others with an error. The SDK would end
// the connection, and with it the tools of every agent that shares it.
func dropInvalidLines(in io.Reader, messages, answers io.Writer) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxRequestBytes)
	for lines.Scan() {
		var err error
		switch line := bytes.TrimSpace(lines.Bytes()); {
		case len(line) == 0:
		case !json.Valid(line):
			err = refuseLine(answers, jsonrpc.CodeParseError, "the line is not JSON")
		case !wellFormed(line):
			err = refuseLine(answers, jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC message")
		default:
			_, err = fmt.Fprintf(messages, "%s\n", line)
		}
		if err != nil {
			return err
		}
	}
	return lines.Err()
}

// wellFormed reports whether a line of JSON is a message, or a batch of them.
func wellFormed(line []byte) bool {
	batch := []json.RawMessage{line}
	if line[0] == '[' {
		batch = nil
		if json.Unmarshal(line, &batch) != nil {
			return false
		}
	}
	for _, message := range batch {
		if _, err := jsonrpc.DecodeMessage(message); err != nil {
			return false
		}
	}
	return len(batch) > 0
}

func refuseLine(answers io.Writer, code int, message string) error {
	_, err := fmt.Fprintf(answers, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code, message)
	return err
}

// lockedWriter keeps whole messages apart, and leaves its stream open.
type lockedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lockedWriter) Write(message []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(message)
}

func (*lockedWriter) Close() error { return nil }

// draining holds back the end of the input until the calls before it are answered. The SDK would drop them, so that
// requests piped in by a script would get no answer.
type draining struct{ sdk.Transport }

func (t draining) Connect(ctx context.Context) (sdk.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	return &drainingConn{Connection: conn, answered: make(chan struct{}, 1)}, err
}

type drainingConn struct {
	sdk.Connection
	// unanswered has the ids of the calls in progress as its keys.
	unanswered sync.Map
	answered   chan struct{}
}

func (c *drainingConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if req, ok := message.(*jsonrpc.Request); ok && req.IsCall() {
		c.unanswered.Store(req.ID, nil)
	}
	if errors.Is(err, io.EOF) {
		c.drain()
	}
	return message, err
}

func (c *drainingConn) isUnanswered(id any) bool {
	_, open := c.unanswered.Load(id)
	return open
}

func (c *drainingConn) drain() {
	late := time.After(shutdownGrace)
	for id := range c.unanswered.Range {
		for c.isUnanswered(id) {
			select {
			case <-c.answered:
			case <-late:
				return
			}
		}
	}
}

func (c *drainingConn) Write(ctx context.Context, message jsonrpc.Message) error {
	err := c.Connection.Write(ctx, message)
	if answer, ok := message.(*jsonrpc.Response); ok {
		c.unanswered.Delete(answer.ID)
		select {
		case c.answered <- struct{}{}:
		default:
		}
	}
	return err
}
