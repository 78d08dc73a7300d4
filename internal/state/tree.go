package state

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"lodestar/gitstore"
	"lodestar/internal/state/record"
	"lodestar/plan"
)

// tree is the tree of one state ref, being read or, if tx is set, written.
type tree struct {
	*gitstore.Snapshot
	ref   string
	tx    *gitstore.Tx
	now   time.Time
	event Event
}

// Now returns the time at which the tree was opened. A writer holds the ref's lock by then.
func (t *tree) Now() time.Time { return t.now }

// Describe says what the commit being made does.
func (t *tree) Describe(e Event) { t.event = e }

func (t *tree) damaged(path string, err error) error {
	return &DamagedError{Ref: t.ref, Path: path, Err: err}
}

func (t *tree) has(path string) bool {
	hash, _ := t.Hash(path)
	return hash != ""
}

// read returns a file that has to be there.
func (t *tree) read(path string) ([]byte, error) {
	data, err := t.Read(path)
	if errors.Is(err, gitstore.ErrNotFound) || errors.Is(err, gitstore.ErrCorrupt) {
		return nil, t.damaged(path, err)
	}
	return data, err
}

// optional returns a file, or nil if there is none.
func (t *tree) optional(name string) ([]byte, error) {
	data, err := t.Read(name)
	if errors.Is(err, gitstore.ErrNotFound) {
		return nil, nil
	}
	if data == nil && err == nil {
		data = []byte{}
	}
	return data, err
}

// node returns a record, or nil if there is none.
func (t *tree) node(name string) (*yaml.Node, error) {
	data, err := t.optional(name)
	if data == nil || err != nil {
		return nil, err
	}
	node, err := record.Parse(data)
	if err != nil {
		return nil, t.damaged(name, err)
	}
	return node, nil
}

func (t *tree) decode(path string, v any) (record.Record, error) {
	data, err := t.read(path)
	if err != nil {
		return record.Record{}, err
	}
	rec, err := record.Decode(data, v)
	if err != nil {
		return rec, t.damaged(path, err)
	}
	return rec, nil
}

func (t *tree) encode(path string, rec *record.Record, v any) error {
	data, err := rec.Encode(v, t.now)
	if data != nil && err == nil {
		t.tx.Put(path, data)
	}
	return err
}

// put sets a file, or deletes it if content is nil.
func (t *tree) put(name string, content []byte) error {
	if content == nil {
		t.tx.Delete(name)
	} else {
		t.tx.Put(name, content)
	}
	return nil
}

func (t *tree) moveDir(from, to string) error {
	files, err := gitstore.Diff(t.Snapshot, nowhere, t.Snapshot, from)
	if err != nil {
		return err
	}
	for _, file := range files {
		content, err := t.read(from + "/" + file.Path)
		if err != nil {
			return err
		}
		t.tx.Put(to+"/"+file.Path, content)
	}
	t.tx.Delete(from)
	return nil
}

// nowhere is a path that no tree has. Compared with it, every file of a directory is new.
const nowhere = "."

// records returns the ids of the records below dir, sorted.
func (t *tree) records(dir string) ([]string, error) { return t.added(t, nowhere, dir) }

// added returns the ids of the records below dir that another tree lacks below its own directory.
func (t *tree) added(other *tree, otherDir, dir string) ([]string, error) {
	changes, err := gitstore.Diff(other.Snapshot, otherDir, t.Snapshot, dir)
	var ids []string
	for _, change := range changes {
		id, isRecord := strings.CutSuffix(path.Base(change.Path), ".yaml")
		if isRecord && change.Old == "" && plan.CheckID(id) == nil {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, damagedRef(t.ref, err)
}

func (t *tree) checkFormat() error {
	data, err := t.read(formatFile)
	if err != nil {
		return err
	}
	version, err := strconv.Atoi(strings.TrimSpace(string(data)))
	switch {
	case err != nil || version < 1:
		return t.damaged(formatFile, fmt.Errorf("%.20q is not a version", data))
	case version > formatVersion:
		return &NewerError{Ref: t.ref, Version: version}
	}
	return nil
}

func formatContent() []byte { return fmt.Appendf(nil, "%d\n", formatVersion) }
