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
	output := newBatcher(out)
	messages, sink := io.Pipe()
	go func() { _ = sink.CloseWithError(passMessages(in, sink, output)) }()
	return s.sdk.Run(s.life, draining{&sdk.IOTransport{Reader: messages, Writer: output, MaxLineLength: -1}})
}

// passMessages passes on the input's messages one by one, and answers other lines with an error. The SDK would end
// the connection, and with it the tools of every agent that shares it.
func passMessages(in io.Reader, sink io.Writer, answers *batcher) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxRequestBytes)
	for lines.Scan() {
		messages, err := readMessages(bytes.TrimSpace(lines.Bytes()), answers)
		if err != nil {
			return err
		}
		for _, message := range messages {
			if _, err := fmt.Fprintf(sink, "%s\n", message); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}

// readMessages returns the messages on a line. It fails only if an answer cannot be written.
func readMessages(line []byte, answers *batcher) ([]json.RawMessage, error) {
	if len(line) == 0 {
		return nil, nil
	}
	if !json.Valid(line) {
		return nil, refuseLine(answers, jsonrpc.CodeParseError, "the line is not JSON")
	}
	var members []json.RawMessage
	if err := json.Unmarshal(line, &members); err == nil && len(members) > 0 {
		return answers.begin(members)
	}
	if _, err := jsonrpc.DecodeMessage(line); err != nil {
		return nil, refuseLine(answers, jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC message")
	}
	return []json.RawMessage{line}, nil
}

func refuseLine(answers io.Writer, code int, message string) error {
	_, err := fmt.Fprintf(answers, "%s\n", lineError(code, message))
	return err
}

// lineError is the answer to input that has no usable id.
func lineError(code int, message string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`, code, message)
}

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
