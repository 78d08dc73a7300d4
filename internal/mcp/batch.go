package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// batcher writes whole messages to a stream, and joins the answers to a batch's calls into one. The SDK gets only
// single messages, since it waits for answers to a batch's notifications.
type batcher struct {
	mu sync.Mutex
	to io.Writer
	// waiting has the batch of each call that is not yet answered.
	waiting map[jsonrpc.ID]*batch
}

// batch collects answers until none is missing.
type batch struct {
	answers [][]byte
	missing int
}

func newBatcher(to io.Writer) *batcher {
	return &batcher{to: to, waiting: map[jsonrpc.ID]*batch{}}
}

// begin notes the calls among a batch's members, and returns the members that are to be handled.
func (w *batcher) begin(members []json.RawMessage) (valid []json.RawMessage, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	b := &batch{}
	for _, member := range members {
		message, err := jsonrpc.DecodeMessage(member)
		if err != nil {
			b.answers = append(b.answers, lineError(jsonrpc.CodeInvalidRequest, "the member is not a JSON-RPC message"))
			continue
		}
		if call, ok := message.(*jsonrpc.Request); ok && call.IsCall() {
			if w.waiting[call.ID] != nil {
				b.answers = append(b.answers, lineError(jsonrpc.CodeInvalidRequest, "the member's id is in use"))
				continue
			}
			w.waiting[call.ID] = b
			b.missing++
		}
		valid = append(valid, member)
	}
	return valid, w.sendIfComplete(b)
}

// Write takes one message.
func (w *batcher) Write(message []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.waiting) == 0 {
		return w.to.Write(message)
	}
	var envelope struct {
		ID     any
		Method string
	}
	if err := json.Unmarshal(message, &envelope); err != nil {
		return 0, err
	}
	id, err := jsonrpc.MakeID(envelope.ID)
	if err != nil {
		return 0, err
	}
	b := w.waiting[id]
	if b == nil || envelope.Method != "" {
		return w.to.Write(message)
	}
	delete(w.waiting, id)
	b.answers = append(b.answers, bytes.Clone(bytes.TrimSpace(message)))
	b.missing--
	return len(message), w.sendIfComplete(b)
}

// sendIfComplete sends nothing for a batch of notifications.
func (w *batcher) sendIfComplete(b *batch) error {
	if b.missing > 0 || len(b.answers) == 0 {
		return nil
	}
	_, err := fmt.Fprintf(w.to, "[%s]\n", bytes.Join(b.answers, []byte(",")))
	return err
}

// Close leaves the stream open.
func (*batcher) Close() error { return nil }
