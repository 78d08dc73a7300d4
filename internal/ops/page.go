package ops

import (
	"encoding/base64"
	"math"
	"slices"
	"strings"
)

// Page asks for a part of a list.
type Page struct {
	Limit  *int   `json:"limit,omitempty" jsonschema:"most entries to return; 20 by default, 0 for all"`
	Cursor string `json:"cursor,omitempty" jsonschema:"go on after the page that gave this cursor"`
}

// DefaultLimit keeps a list from flooding its reader.
const DefaultLimit = 20

// PageSize returns how many entries a limit asks for: fallback without one, and all for 0.
func PageSize(limit *int, fallback int) (int, error) {
	switch {
	case limit == nil:
		return fallback, nil
	case *limit < 0:
		return 0, Refuse(InvalidInput, "limit %d is negative: 0 means all", *limit)
	case *limit == 0:
		return math.MaxInt / 2, nil
	}
	return *limit, nil
}

// EncodeCursor makes an opaque cursor that only this kind of list accepts.
func EncodeCursor(kind, position string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(kind + ":" + position))
}

// DecodeCursor returns the position in a cursor of this kind. An empty cursor gives "".
func DecodeCursor(kind, cursor string) (string, error) {
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	position, ok := strings.CutPrefix(string(raw), kind+":")
	if cursor != "" && (err != nil || !ok) {
		return "", BadCursor(cursor)
	}
	return position, nil
}

// BadCursor refuses a cursor.
func BadCursor(cursor string) *Error {
	return Refuse(CursorInvalid, "%.40q is not a cursor that this command returned: "+
		"leave it out to start from the beginning", cursor)
}

// CutPage returns one page of entries that are sorted by key, and the cursor for the next page if there is one. The
// cursor holds a key and not an offset, so that entries which come and go between pages shift nothing.
func CutPage[T any](c *Call, page Page, entries []T, key func(T) string) ([]T, string, error) {
	size, err := PageSize(page.Limit, DefaultLimit)
	if err != nil {
		return nil, "", err
	}
	after, err := DecodeCursor(c.OpName, page.Cursor)
	if err != nil {
		return nil, "", err
	}
	compare := func(entry T, after string) int { return strings.Compare(key(entry), after) }
	start, found := slices.BinarySearchFunc(entries, after, compare)
	if found {
		start++
	}
	entries = entries[start:]
	if len(entries) <= size {
		return entries, "", nil
	}
	return entries[:size], EncodeCursor(c.OpName, key(entries[size-1])), nil
}
