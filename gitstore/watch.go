package gitstore

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"lodestar/internal/failpoint"
)

const pollInterval = 500 * time.Millisecond

// Watch returns a channel that receives soon after a ref whose name starts with prefix may have moved, appeared or
// gone. Signals are coalesced and some are spurious, but no change after Watch returns goes without one: watch first,
// then read. The channel is closed when ctx ends.
//
// It writes nothing. Where the system cannot notify, it looks twice a second.
func (s *Store) Watch(ctx context.Context, prefix string) (<-chan struct{}, error) {
	if err := checkPrefix(prefix); err != nil {
		return nil, err
	}
	w := &watch{store: s, prefix: prefix, signals: make(chan struct{}, 1)}
	notified := w.start() == nil
	go func() {
		defer close(w.signals)
		if notified {
			w.listen(ctx)
		}
		w.poll(ctx)
	}()
	return w.signals, nil
}

type watch struct {
	store   *Store
	prefix  string
	signals chan struct{}
	events  *fsnotify.Watcher
}

func (w *watch) signal() {
	select {
	case w.signals <- struct{}{}:
	default:
	}
}

func (w *watch) start() (err error) {
	if err := failpoint.Hit("watch-start"); err != nil {
		return err
	}
	w.events, err = fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	if err := w.add(""); err != nil {
		return errors.Join(err, w.events.Close())
	}
	return nil
}

// concerns reports whether a path in the common directory holds watched refs, or is on the way to them.
func (w *watch) concerns(name string) bool {
	if w.store.reftable {
		return name == "reftable" || name == "reftable/tables.list"
	}
	if name == "packed-refs" || name == "refs" {
		return true
	}
	return strings.HasPrefix(name, "refs/") && !strings.HasSuffix(name, ".lock") &&
		(strings.HasPrefix(name, w.prefix) || strings.HasPrefix(w.prefix, name+"/"))
}

// add watches a directory and then lists it, so that a subdirectory is either listed or reported.
func (w *watch) add(name string) error {
	dir := filepath.Join(w.store.commonDir, name)
	if err := w.events.Add(dir); err != nil {
		return unlessAbsent(err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return unlessAbsent(err)
	}
	for _, entry := range entries {
		if below := strings.TrimPrefix(name+"/"+entry.Name(), "/"); entry.IsDir() && w.concerns(below) {
			if err := w.add(below); err != nil {
				return err
			}
		}
	}
	return nil
}

// listen returns when ctx ends or notification fails.
func (w *watch) listen(ctx context.Context) {
	defer w.events.Close() //nolint:errcheck // nothing was written
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case event, open := <-w.events.Events:
			if !open {
				return
			}
			name, _ := filepath.Rel(w.store.commonDir, event.Name)
			name = filepath.ToSlash(name)
			if event.Op == fsnotify.Chmod || !w.concerns(name) {
				continue
			}
			if info, statErr := os.Lstat(event.Name); statErr == nil && info.IsDir() {
				err = w.add(name)
			}
		case <-w.events.Errors: // events were lost, perhaps of new directories
			err = w.add("")
		}
		if err != nil {
			return
		}
		w.signal()
	}
}

// poll signals on its first look, since it cannot know what happened before.
func (w *watch) poll(ctx context.Context) {
	var last []Ref
	for known := false; ctx.Err() == nil; {
		refs, err := w.store.Refs(w.prefix)
		if !known || err != nil || !slices.Equal(refs, last) {
			w.signal()
		}
		last, known = refs, err == nil
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		}
	}
}
