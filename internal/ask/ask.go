// Package ask keeps the questions that unattended workers have for a person. They are local files, and never synced.
//
// A worker holds an operating-system lock on each of its asks, so an ask is gone the moment that its worker dies.
package ask

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/randid"
)

// Ask is a worker's request to use a tool.
type Ask struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
	// Plan and TaskID are empty for a worker that no supervisor started. Dir is where it works.
	Plan   string `json:"plan,omitempty"`
	TaskID string `json:"task_id,omitempty"`
	Dir    string `json:"dir"`
	Tool   string `json:"tool"`
	// Subject is what the tool would act on: a command, a path, or its arguments.
	Subject string `json:"subject"`
}

// Answer is a person's decision.
type Answer struct {
	Allow bool `json:"allow"`
	// Remember gives the same answer to the same question from now on.
	Remember bool `json:"remember,omitempty"`
	// Reason is passed on to the model.
	Reason string `json:"reason,omitempty"`
}

// ErrGone means that no worker waits for an answer to an ask.
var ErrGone = errors.New("no worker waits for this answer")

// Box holds one clone's asks.
type Box struct{ dir string }

// In returns the box in a repository's directory for local files.
func In(localDir string) Box { return Box{filepath.Join(localDir, "asks")} }

// The files of an ask. The lock is a file of its own because Windows lets nobody read a locked one.
const (
	lockFile   = ".lock"
	askFile    = ".ask"
	answerFile = ".answer"
)

func (b Box) path(id, kind string) string { return filepath.Join(b.dir, id+kind) }

// Open returns the asks that wait for an answer, oldest first. It writes nothing and waits for nobody, and without asks
// it costs one look at a directory.
func (b Box) Open() (open []Ask) {
	for _, id := range b.ids() {
		_, err := os.Stat(b.path(id, answerFile))
		answered := err == nil
		if answered || !b.alive(id) {
			continue
		}
		var a Ask
		if read(b.path(id, askFile), &a) && a.ID == id {
			open = append(open, a)
		}
	}
	slices.SortStableFunc(open, func(a, b Ask) int { return a.At.Compare(b.At) })
	return open
}

func (b Box) ids() (ids []string) {
	entries, _ := os.ReadDir(b.dir) // it does not exist until a worker asks
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), askFile); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

func (b Box) alive(id string) bool {
	probe := flock.New(b.path(id, lockFile), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = probe.Close() }()
	free, err := probe.TryRLock()
	return !free && err == nil
}

// Answer answers an open ask, and returns it. Of two answers the first counts, and the second gets ErrGone.
func (b Box) Answer(id string, answer Answer) (Ask, error) {
	open := b.Open()
	at := slices.IndexFunc(open, func(a Ask) bool { return a.ID == id })
	if at < 0 {
		return Ask{}, ErrGone
	}
	err := publish(b.path(id, answerFile), answer)
	if errors.Is(err, fs.ErrExist) {
		err = ErrGone
	}
	return open[at], err
}

// Posted is an ask as its worker holds it.
type Posted struct {
	Ask
	box  Box
	lock *flock.Flock
}

// Post makes an ask visible until it is withdrawn or this process ends. It clears away the asks of dead workers.
func (b Box) Post(a Ask) (*Posted, error) {
	if err := gitfile.MkdirAll(b.dir, 0o700); err != nil {
		return nil, err
	}
	for _, id := range b.ids() {
		if !b.alive(id) {
			b.remove(id)
		}
	}
	a.ID, a.At = randid.New(6), time.Now().UTC().Truncate(time.Millisecond)
	p := &Posted{a, b, gitfile.NewLock(b.path(a.ID, lockFile))}
	if err := p.lock.Lock(); err != nil {
		p.Withdraw()
		return nil, err
	}
	if err := publish(b.path(a.ID, askFile), a); err != nil {
		p.Withdraw()
		return nil, err
	}
	return p, nil
}

// Answered returns the answer, if there is one yet.
func (p *Posted) Answered() (answer Answer, ok bool) {
	ok = read(p.box.path(p.ID, answerFile), &answer)
	return answer, ok
}

// Withdraw removes the ask.
func (p *Posted) Withdraw() {
	_ = p.lock.Close() // what is left of an ask without its lock is ignored
	p.box.remove(p.ID)
}

func (b Box) remove(id string) {
	for _, kind := range []string{askFile, answerFile, lockFile} {
		_ = os.Remove(b.path(id, kind)) // another worker may have been quicker
	}
}

func read(path string, v any) bool {
	data, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(data, v) == nil
}

// publish makes a file appear whole, and fails if it exists.
func publish(path string, v any) error {
	draft, err := gitfile.CreateTemp(filepath.Dir(path), "draft")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	writeErr := json.NewEncoder(draft).Encode(v)
	closeErr := draft.Close()
	if err := cmp.Or(writeErr, closeErr); err != nil {
		return err
	}
	return os.Link(draft.Name(), path)
}
