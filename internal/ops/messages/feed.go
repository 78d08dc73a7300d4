package messages

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/ops"
)

// Feed asks for what is new in a feed.
type Feed struct {
	Since string `json:"since,omitempty" value:"CURSOR" jsonschema:"only what came after this cursor, from an earlier call"`
	Limit *int   `json:"limit,omitempty" jsonschema:"most entries to return; 20 by default, 0 for all"`
}

// position is a place in a feed: past all that from holds, and past offset of the entries that to adds. Entries are
// told by the difference of two commits and not by their times, so one that arrives late is neither skipped nor repeated.
type position struct {
	// scope names the feed.
	scope    string
	from, to gitstore.Hash
	offset   int
}

func (p position) cursor() string {
	from, _ := hex.DecodeString(string(p.from))
	to, _ := hex.DecodeString(string(p.to))
	return ops.EncodeCursor("f", fmt.Sprintf("%s %d %d %s%s", p.scope, p.offset, len(from), from, to))
}

// parsePosition reads a cursor whose commits this clone has.
func parsePosition(c *ops.Call, cursor string) (p position, err error) {
	text, err := ops.DecodeCursor("f", cursor)
	parts := strings.SplitN(text, " ", 4)
	if err != nil || len(parts) != 4 {
		return p, ops.BadCursor(cursor)
	}
	offset, offsetErr := strconv.Atoi(parts[1])
	split, splitErr := strconv.Atoi(parts[2])
	if offsetErr != nil || splitErr != nil || offset < 0 || split < 0 || split > len(parts[3]) {
		return p, ops.BadCursor(cursor)
	}
	hash := func(raw string) gitstore.Hash { return gitstore.Hash(hex.EncodeToString([]byte(raw))) }
	p = position{parts[0], hash(parts[3][:split]), hash(parts[3][split:]), offset}
	for _, commit := range []gitstore.Hash{p.from, p.to} {
		if _, err := c.State.Git.ReadCommit(commit); commit != "" && err != nil {
			return p, ops.Refuse(ops.CursorInvalid, "the cursor names a state that this clone does not have: sync first, or leave the cursor out")
		}
	}
	return p, nil
}

// positionIn reads a cursor of one feed; empty gives that feed's start.
func positionIn(c *ops.Call, scope, cursor string) (position, error) {
	if cursor == "" {
		return position{scope: scope}, nil
	}
	p, err := parsePosition(c, cursor)
	if err == nil && p.scope != scope {
		err = ops.Refuse(ops.CursorInvalid, "the cursor belongs to %.80q, not to %s", p.scope, scope)
	}
	return p, err
}

// advance moves p over up to limit entries, towards tip, and reports whether more are left. between lists the entries
// that one commit adds to another. take gets each with p just past it, and says whether it counts against the limit.
func advance[T any](p *position, tip gitstore.Hash, limit int, between func(from, to gitstore.Hash) ([]T, error), take func(T) (bool, error)) (more bool, err error) {
	for p.to != "" || p.from != tip && tip != "" {
		if p.to == "" {
			p.to, p.offset = tip, 0
		}
		entries, err := between(p.from, p.to)
		if err != nil {
			return false, err
		}
		for _, entry := range entries[min(p.offset, len(entries)):] {
			if limit == 0 {
				return true, nil
			}
			p.offset++
			if counts, err := take(entry); err != nil {
				return false, err
			} else if counts {
				limit--
			}
		}
		p.from, p.to, p.offset = p.to, "", 0
	}
	return false, nil
}
