// Package transcript keeps a worker's conversation in a local file, one line of JSON for each step, synced before the
// step has any consequence.
package transcript

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/worker/model"
)

// Kind says what a step is.
type Kind string

// The kinds.
const (
	// Prompt gives instructions, and Note is what the worker itself tells the model.
	Prompt Kind = "prompt"
	Note   Kind = "note"
	Reply  Kind = "reply"
	// Begun says that the first call without a result is about to run, and Result is its result.
	Begun  Kind = "begun"
	Result Kind = "result"
	// Spent is the cost of a request.
	Spent Kind = "spent"
	// Shortened says that the first messages are from now on sent without their bulk, and all so far without their
	// signed thinking: a signature holds only while everything before it is unchanged.
	Shortened Kind = "shortened"
	// Ended closes the conversation. The next step starts another.
	Ended Kind = "ended"
)

// Step is one line of the file.
type Step struct {
	Kind     Kind          `json:"kind"`
	At       time.Time     `json:"at"`
	Text     string        `json:"text,omitempty"`
	Message  model.Message `json:"message,omitzero"`
	Stop     model.Stop    `json:"stop,omitempty"`
	Result   model.Result  `json:"result,omitzero"`
	CostUSD  float64       `json:"cost_usd,omitempty"`
	Messages int           `json:"messages,omitempty"`
}

// Conversation is what the steps since the last Ended add up to.
type Conversation struct {
	Messages []model.Message
	// Prompt is the latest instructions.
	Prompt string
	// Pending are the last reply's calls that have no result. Begun is true if the first of them was started.
	Pending []model.Call
	Begun   bool
	// Stop is how the last reply ended.
	Stop model.Stop
	// Shortened counts the messages that are sent without their bulk.
	Shortened int
	Turns     int
	CostUSD   float64
}

func (c *Conversation) apply(s Step) error {
	switch s.Kind {
	case Prompt, Note:
		if s.Kind == Prompt {
			c.Prompt = s.Text
		}
		m := c.usersTurn()
		if m.Text != "" {
			m.Text += "\n\n"
		}
		m.Text += s.Text
	case Reply:
		c.Messages = append(c.Messages, s.Message)
		c.Pending = s.Message.Calls
		c.Stop = s.Stop
		c.Turns++
	case Begun:
		c.Begun = true
	case Result:
		if len(c.Pending) == 0 {
			return errors.New("a result has no call")
		}
		m := c.usersTurn()
		m.Results = append(m.Results, s.Result)
		c.Pending = c.Pending[1:]
		c.Begun = false
	case Spent:
		c.CostUSD += s.CostUSD
	case Shortened:
		c.Shortened = max(0, min(s.Messages, len(c.Messages)))
		for i := range c.Messages {
			c.Messages[i].Signed = nil
		}
	case Ended:
		*c = Conversation{}
	default:
		return fmt.Errorf("this version does not know the step %q", s.Kind)
	}
	return nil
}

// HasSigned reports whether any message is sent with signed thinking.
func (c *Conversation) HasSigned() bool {
	return slices.ContainsFunc(c.Messages, func(m model.Message) bool { return m.Signed != nil })
}

func (c *Conversation) usersTurn() *model.Message {
	if len(c.Messages) == 0 || c.Messages[len(c.Messages)-1].Role != model.User {
		c.Messages = append(c.Messages, model.Message{Role: model.User})
	}
	return &c.Messages[len(c.Messages)-1]
}

// Transcript is a session's file, which one process at a time has open.
type Transcript struct {
	Conversation
	file *os.File
	lock *flock.Flock
}

const fileName = "transcript.jsonl"

// Empty reports whether nothing was ever said in a session, as when its worker stopped at a wrong setting.
func Empty(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, fileName))
	return err != nil || info.Size() == 0
}

// Open reads the transcript in a directory, which it makes if need be. A last line that was not written whole is
// dropped.
func Open(dir string) (_ *Transcript, err error) {
	if err := gitfile.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	t := &Transcript{lock: gitfile.NewLock(filepath.Join(dir, "lock"))}
	locked, err := t.lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("another worker is using the session %s", dir)
	}
	t.file, err = gitfile.OpenFile(filepath.Join(dir, fileName), os.O_RDWR|os.O_CREATE, 0o600)
	if err == nil {
		err = t.replay()
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	SyncDir(dir)
	SyncDir(filepath.Dir(dir))
	return t, nil
}

func (t *Transcript) replay() error {
	data, err := io.ReadAll(t.file)
	if err != nil {
		return err
	}
	whole, number := 0, 0
	for line := range bytes.Lines(data) {
		var s Step
		err := json.Unmarshal(line, &s)
		if last := whole+len(line) == len(data); last && (err != nil || !bytes.HasSuffix(line, []byte("\n"))) {
			break
		}
		number++
		if err == nil {
			err = t.apply(s)
		}
		if err != nil {
			return fmt.Errorf("line %d of %s is damaged: %w; delete the file to start the conversation anew",
				number, t.Path(), err)
		}
		whole += len(line)
	}
	if _, err := t.file.Seek(int64(whole), io.SeekStart); err != nil {
		return err
	}
	return t.file.Truncate(int64(whole))
}

// Add records a step durably, and applies it to the conversation.
func (t *Transcript) Add(s Step) error {
	s.At = time.Now().UTC().Truncate(time.Millisecond)
	encoder := json.NewEncoder(t.file)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(s); err != nil {
		return fmt.Errorf("save the transcript: %w", err)
	}
	if err := t.file.Sync(); err != nil {
		return fmt.Errorf("save the transcript: %w", err)
	}
	return t.apply(s)
}

// Path returns the file's name.
func (t *Transcript) Path() string { return t.file.Name() }

// Close lets another process open the transcript.
func (t *Transcript) Close() {
	_, _ = t.file.Close(), t.lock.Close() // every step is already durable
}

// SyncDir makes a directory's new entries durable, where the system can.
func SyncDir(dir string) {
	if d, err := os.Open(dir); err == nil {
		_, _ = d.Sync(), d.Close()
	}
}
