package plan

import (
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Kind says what a checklist item asks for.
type Kind string

// The kinds of checklist item.
const (
	KindTask       Kind = "task"
	KindTest       Kind = "test"
	KindCheckpoint Kind = "checkpoint"
)

// ItemState says how far a checklist item has come.
type ItemState string

// The states of a checklist item.
const (
	Open       ItemState = "open"
	InProgress ItemState = "in_progress"
	Completed  ItemState = "completed"
	Deferred   ItemState = "deferred"
)

// ItemStates lists every state of a checklist item.
func ItemStates() []ItemState { return []ItemState{Open, InProgress, Completed, Deferred} }

// ErrNeedsReason refuses to defer an item, or to hold or reject a task, without saying why.
var ErrNeedsReason = errors.New("a reason is needed")

// Item is one line of a checklist.
type Item struct {
	ID     string    `yaml:"id"`
	Kind   Kind      `yaml:"kind"`
	State  ItemState `yaml:"state"`
	Reason string    `yaml:"reason,omitempty"`
	// Rejected marks an open item that was completed when the work was sent back. It does not keep the task from being
	// finished, which completes it again.
	Rejected bool `yaml:"rejected,omitempty"`
	// At is when State last changed.
	At   time.Time `yaml:"at,omitempty"`
	Text string    `yaml:"text"`
}

// Set changes the item's state, and reports whether that changed anything. Deferred without a reason is
// ErrNeedsReason.
func (i *Item) Set(state ItemState, reason string, now time.Time) (bool, error) {
	if state == Deferred && strings.TrimSpace(reason) == "" {
		return false, ErrNeedsReason
	}
	if i.State == state && i.Reason == reason && !i.Rejected {
		return false, nil
	}
	i.State, i.Reason, i.At = state, reason, now
	i.Rejected = false
	return true, nil
}

// Checklist is a task's items, in the order of its document.
type Checklist []Item

// Identify gives each item an id made from its kind, its text and its occurrence among equal items. An item thus
// keeps its id when others come and go, and gets the same one in every clone.
func (c Checklist) Identify() {
	taken := make(map[string]bool, len(c))
	next := make(map[Item]int, len(c))
	for i := range c {
		key := Item{Kind: c[i].Kind, Text: c[i].Text}
		for c[i].ID = ""; c[i].ID == "" || taken[c[i].ID]; next[key]++ {
			c[i].ID = itemID(key, next[key])
		}
		taken[c[i].ID] = true
	}
}

func itemID(item Item, occurrence int) string {
	const letters, digits = "abcdefghjkmnpqrstuvwxyz", "0123456789"
	sum := fnv.New64a()
	_, _ = fmt.Fprintf(sum, "%d\x00%s\x00%s", occurrence, item.Kind, item.Text)
	n := sum.Sum64()
	var id []byte
	// Letters and digits alternate, so that no id is a word or a number. Ids grow where a checklist outgrows them.
	for i := range 4 + 2*(occurrence/64) {
		alphabet := [2]string{letters, digits}[i%2]
		id = append(id, alphabet[n%uint64(len(alphabet))])
		n /= uint64(len(alphabet))
		if i == 11 {
			break
		}
	}
	return string(id)
}

// Find returns the item with this id in any letter case, or with this number, counting from 1. It returns nil if there
// is none.
func (c Checklist) Find(id string) *Item {
	if n, err := strconv.Atoi(id); err == nil && 1 <= n && n <= len(c) {
		return &c[n-1]
	}
	if i := slices.IndexFunc(c, func(item Item) bool { return strings.EqualFold(item.ID, id) }); i >= 0 {
		return &c[i]
	}
	return nil
}

// Reject opens the completed items again, for work that a reviewer has sent back.
func (c Checklist) Reject(now time.Time) {
	for i := range c {
		if item := &c[i]; item.State == Completed {
			item.State, item.Rejected, item.At = Open, true, now
		}
	}
}

// completeRejected completes the items that Reject opened and nobody has changed since.
func (c Checklist) completeRejected(now time.Time) {
	for i := range c {
		if item := &c[i]; item.awaitsRework() {
			item.State, item.Rejected, item.At = Completed, false, now
		}
	}
}

func (i Item) awaitsRework() bool { return i.Rejected && i.State == Open }

// Unfinished returns the items that are open or in progress.
func (c Checklist) Unfinished() Checklist {
	return slices.DeleteFunc(slices.Clone(c), func(item Item) bool {
		return item.State == Completed || item.State == Deferred
	})
}
