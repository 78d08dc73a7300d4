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
	"net/textproto"
	"strconv"
	"sync"
)

// message is a JSON-RPC request, notification or response, as it is read.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *Refusal        `json:"error"`
}

// Refusal is a server's error in answer to one request. The server goes on working.
type Refusal struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (r *Refusal) Error() string { return r.Message }

// object is the protocol's JSON on its way out.
type object = map[string]any

// conn is a JSON-RPC connection.
type conn struct {
	out     io.Writer
	writing sync.Mutex

	mu      sync.Mutex
	lastID  int
	waiting map[string]chan message

	// closed is closed when nothing more can be read, and broken then says why.
	closed chan struct{}
	broken error
}

// send reports no error: a server that cannot be written to has ended, which whoever waits for it learns.
func (c *conn) send(fields object) {
	fields["jsonrpc"] = "2.0"
	body, _ := json.Marshal(fields) // it holds only plain values
	c.writing.Lock()
	defer c.writing.Unlock()
	_, _ = fmt.Fprintf(c.out, "Content-Length: %d\r\n\r\n%s", len(body), body)
}

func (c *conn) notify(method string, params object) {
	c.send(object{"method": method, "params": params})
}

func (c *conn) call(ctx context.Context, method string, params object, result any) error {
	answer := make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	request := object{"id": c.lastID, "method": method}
	c.waiting[strconv.Itoa(c.lastID)] = answer
	c.mu.Unlock()
	if params != nil {
		request["params"] = params
	}
	c.send(request)
	select {
	case m := <-answer:
		if m.Error != nil {
			return fmt.Errorf("%s: %w", method, m.Error)
		} else if result == nil || m.Result == nil {
			return nil
		}
		return json.Unmarshal(m.Result, result)
	case <-c.closed:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return fmt.Errorf("no answer to %s: %w", method, context.Cause(ctx))
	}
	return c.broken
}

// listen passes on what the server says until it can say no more, and returns the reason.
func (c *conn) listen(in io.Reader, notified func(method string, params json.RawMessage)) error {
	headers := textproto.NewReader(bufio.NewReader(in))
	for {
		m, err := read(headers)
		switch {
		case err != nil:
			return err
		case m.Method == "":
			c.mu.Lock()
			if answer, ok := c.waiting[string(m.ID)]; ok {
				answer <- m
				delete(c.waiting, string(m.ID))
			}
			c.mu.Unlock()
		case m.ID == nil:
			notified(m.Method, m.Params)
		default:
			notified(m.Method, m.Params) // a request can carry news too
			// Reading has to go on meanwhile, or both sides could wait for the other to read.
			go c.send(object{"id": m.ID, "result": defaultAnswer(m)})
		}
	}
}

// defaultAnswer leaves every setting at the server's default, and agrees to all else.
func defaultAnswer(m message) any {
	var asked struct{ Items []json.RawMessage }
	if m.Method == "workspace/configuration" && json.Unmarshal(m.Params, &asked) == nil {
		return make([]any, len(asked.Items))
	}
	return nil
}

var errProtocol = errors.New("it does not speak the Language Server Protocol on its standard output")

func read(in *textproto.Reader) (m message, err error) {
	const largest = 256 << 20
	header, err := in.ReadMIMEHeader()
	if _, garbled := errors.AsType[textproto.ProtocolError](err); garbled {
		return m, fmt.Errorf("%w: %.200s", errProtocol, err.Error())
	} else if err != nil {
		return m, err
	}
	size, err := strconv.Atoi(header.Get("Content-Length"))
	if err != nil || size < 0 || size > largest {
		return m, errProtocol
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(in.R, body); err != nil {
		return m, err
	}
	if err := json.Unmarshal(body, &m); err != nil {
		return m, fmt.Errorf("%w: %w", errProtocol, err)
	}
	return m, nil
}
