package gitstore

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing"

	"lodestar/gitstore/internal/disk"
	"lodestar/gitstore/internal/odb"
)

// Commit is a commit's header and message.
type Commit struct {
	Hash, Tree Hash
	// Parents are in git's order, so the first is the commit that an Update started from.
	Parents []Hash
	// Author is the author's name, and Time the author's date in UTC, to the second.
	Author string
	Time   time.Time
	// Message is as stored. One written here ends with a newline.
	Message string
}

// ReadCommit returns a commit, or ErrNotFound. Parents beyond the boundary of a shallow clone are left out.
func (s *Store) ReadCommit(h Hash) (Commit, error) {
	shallow, err := s.shallow()
	if err != nil {
		return Commit{}, err
	}
	return s.graftedCommit(h, shallow, ErrNotFound)
}

func (s *Store) graftedCommit(h Hash, shallow map[Hash]bool, missing error) (Commit, error) {
	id, ok := s.format.Parse(string(h))
	if !ok {
		return Commit{}, fmt.Errorf("%w: %q is not an object id", missing, h)
	}
	c, err := s.commit(id, missing)
	if shallow[c.Hash] {
		c.Parents = nil
	}
	return c, err
}

// shallow returns the commits whose parents a shallow clone lacks.
func (s *Store) shallow() (map[Hash]bool, error) {
	data, err := disk.ReadFile(filepath.Join(s.commonDir, "shallow"))
	if err != nil {
		return nil, unlessAbsent(err)
	}
	boundary := map[Hash]bool{}
	for h := range strings.FieldsSeq(string(data)) {
		boundary[Hash(h)] = true
	}
	return boundary, nil
}

func (s *Store) commit(id odb.ID, missing error) (Commit, error) {
	data, err := s.object(id, plumbing.CommitObject, missing)
	if err != nil {
		return Commit{}, err
	}
	c, err := parseCommit(string(data), s.format)
	if err != nil {
		return Commit{}, fmt.Errorf("read commit %s: %w", id, err)
	}
	c.Hash = hashOf(id)
	return c, nil
}

// parseCommit is strict about the links to other objects, and like git lenient about the author.
func parseCommit(text string, format odb.Format) (Commit, error) {
	var c Commit
	var header string
	header, c.Message, _ = strings.Cut(text, "\n\n")
	linking := true // git reads the tree and parents only from the first lines
	for line := range strings.SplitSeq(header, "\n") {
		key, value, _ := strings.Cut(line, " ")
		linking = linking && (c.Tree == "" || key == "parent")
		switch {
		case linking:
			id, ok := format.Parse(value)
			if !ok || c.Tree == "" && key != "tree" {
				return Commit{}, fmt.Errorf("%w: bad line %.80q", ErrCorrupt, line)
			}
			if c.Tree == "" {
				c.Tree = hashOf(id)
			} else {
				c.Parents = append(c.Parents, hashOf(id))
			}
		case key == "author":
			c.Author, c.Time = parseSignature(value)
		}
	}
	return c, nil
}

// parseSignature reads "name <address> seconds zone". A date that is no number counts as the start of 1970.
func parseSignature(signature string) (name string, at time.Time) {
	name, _, _ = strings.Cut(signature, "<")
	afterAddress := signature[strings.LastIndexByte(signature, '>')+1:]
	date, _, _ := strings.Cut(strings.TrimSpace(afterAddress), " ")
	seconds, _ := strconv.ParseInt(date, 10, 64)
	return strings.TrimSpace(name), time.Unix(seconds, 0).UTC()
}

// encodeCommit returns a commit that git fsck --strict accepts, whatever the author, time and message are.
func encodeCommit(tree odb.ID, parents []odb.ID, author string, at time.Time, message string) []byte {
	author = strings.TrimSpace(strings.Map(func(r rune) rune {
		if r == '<' || r == '>' || unicode.IsControl(r) {
			return -1
		}
		return r
	}, author))
	if at.IsZero() {
		at = time.Now()
	}
	seconds := strconv.FormatInt(max(at.Unix(), 0), 10)
	signature := cmp.Or(author, "lodestar") + " <lodestar@localhost> " + seconds + " +0000\n"
	message = cmp.Or(strings.ReplaceAll(message, "\x00", ""), "update")
	text := "tree " + tree.String() + "\n"
	for _, parent := range parents {
		text += "parent " + parent.String() + "\n"
	}
	text += "author " + signature
	text += "committer " + signature
	return []byte(text + "\n" + strings.TrimSuffix(message, "\n") + "\n")
}
