package tool

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"unicode/utf8"

	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/worker/permit"
)

// longestResult is how many bytes of a tool's output the model gets at once. A page leaves room for its note.
const (
	longestResult = 24 << 10
	page          = longestResult - 200
)

// Attachments keeps output that is too long for the conversation, in a directory of the session.
type Attachments struct{ Dir string }

// Keep stores text, and returns its id.
func (a Attachments) Keep(text string) (id string, err error) {
	sum := sha256.Sum256([]byte(text))
	id = hex.EncodeToString(sum[:5])
	path := filepath.Join(a.Dir, id)
	if info, err := os.Stat(path); err == nil && info.Size() == int64(len(text)) {
		return id, nil
	}
	if err := gitfile.MkdirAll(a.Dir, 0o700); err != nil {
		return "", err
	}
	return id, gitfile.WriteFile(path, []byte(text), 0o600)
}

// Cut returns short text as it is. Of longer text it returns the start, and the end, where a failure usually is.
func (a Attachments) Cut(text string) string {
	if len(text) <= longestResult {
		return text
	}
	head, tail := boundary(text, 2*longestResult/3), boundary(text, len(text)-longestResult/4)
	id, err := a.Keep(text)
	note := fmt.Sprintf("All %d bytes are in attachment %s; go on with the attachment tool at offset %d.",
		len(text), id, head)
	if err != nil {
		note = "They could not be kept: " + err.Error()
	}
	return fmt.Sprintf("%s\n[%d bytes are left out here. %s]\n%s", text[:head], tail-head, note, text[tail:])
}

// boundary moves an offset back to the start of a character.
func boundary(text string, at int) int {
	for at = min(at, len(text)); at > 0 && at < len(text) && !utf8.RuneStart(text[at]); {
		at--
	}
	return at
}

type attachmentArgs struct {
	ID     string `json:"id"`
	Offset int    `json:"offset,omitempty" jsonschema:"the byte to start at"`
}

// Tool returns the tool that pages through attachments.
func (a Attachments) Tool() Tool {
	prepare := func(args attachmentArgs) (Action, error) {
		run := func(context.Context, func(string)) (string, error) { return a.page(args) }
		return Action{Request: permit.Request{Subject: args.ID}, Run: run}, nil
	}
	return define("attachment", "Read a page of output that was cut.", permit.Arguments, permit.Allow, prepare)
}

func (a Attachments) page(args attachmentArgs) (string, error) {
	// An id is hexadecimal, so it cannot be a path.
	if _, err := hex.DecodeString(args.ID); err != nil {
		return "", fmt.Errorf("there is no attachment %q", args.ID)
	}
	data, err := os.ReadFile(filepath.Join(a.Dir, args.ID))
	if err != nil {
		return "", fmt.Errorf("there is no attachment %q", args.ID)
	}
	text := string(data)
	if args.Offset < 0 || args.Offset >= len(text) {
		return "", fmt.Errorf("offset %d is not within the attachment's %d bytes", args.Offset, len(text))
	}
	from := boundary(text, args.Offset)
	to := boundary(text, from+page)
	if to == len(text) {
		return text[from:] + "\n[This is the end.]", nil
	}
	return fmt.Sprintf("%s\n[%d bytes follow; go on at offset %d.]", text[from:to], len(text)-to, to), nil
}
