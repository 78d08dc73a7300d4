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
// told by the difference of two commits and not by their times, so a late one is neither skipped nor repeated.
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
	p = position{scope: parts[0], from: hash(parts[3][:split]), to: hash(parts[3][split:]), offset: offset}
	for _, commit := range []gitstore.Hash{p.from, p.to} {
		if commit == "" {
			continue
		}
		if _, err := c.State.Git.ReadCommit(commit); err != nil {
			return p, ops.Refuse(ops.CursorInvalid,
				"the cursor names a state that this clone does not have: sync first, or leave the cursor out")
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
	if err != nil {
		return p, err
	}
	if p.scope != scope {
		return p, ops.Refuse(ops.CursorInvalid, "the cursor belongs to %.80q, not to %s", p.scope, scope)
	}
	return p, nil
}

// advance moves p over up to limit entries, towards tip, and reports whether more are left. between lists the entries
// that one commit adds to another. take gets each with p just past it, and says whether it counts against the limit.
func advance[T any](
	p *position, tip gitstore.Hash, limit int,
	between func(from, to gitstore.Hash) ([]T, error), take func(T) (bool, error),
) (more bool, err error) {
	for !p.hasReached(tip) {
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
			counts, err := take(entry)
			if err != nil {
				return false, err
			}
			if counts {
				limit--
			}
		}
		*p = position{scope: p.scope, from: p.to}
	}
	return false, nil
}

// hasReached reports whether nothing is left to read up to tip, which is empty for a feed that does not exist.
func (p position) hasReached(tip gitstore.Hash) bool {
	return p.to == "" && (p.from == tip || tip == "")
}
