package gitstore

import (
	"fmt"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"lodestar/gitstore/internal/odb"
)

// ModeChange is a Change with the mode of each side, as the tree has it. The mode of an absent side is zero.
type ModeChange struct {
	Change
	OldMode, NewMode uint32
}

// DiffTrees is Diff for two stored trees, such as those of code. It also lists files of which only the mode differs.
func (s *Store) DiffTrees(from, to Hash) ([]ModeChange, error) {
	a, err := s.id(from)
	if err != nil {
		return nil, err
	}
	b, err := s.id(to)
	if err != nil {
		return nil, err
	}
	return s.appendModeChanges(nil, "", a, b, 0)
}

func (s *Store) appendModeChanges(changes []ModeChange, prefix string, a, b odb.ID, depth int) ([]ModeChange, error) {
	if depth > maxTreeDepth {
		return nil, fmt.Errorf("%w: trees are nested too deeply", ErrCorrupt)
	}
	before, err := s.tree(a)
	if err != nil {
		return nil, err
	}
	after, err := s.tree(b)
	if err != nil {
		return nil, err
	}
	for len(before) > 0 || len(after) > 0 {
		var was, is treeEntry
		order := compareFirst(before, after)
		if order <= 0 {
			was, before = before[0], before[1:]
		}
		if order >= 0 {
			is, after = after[0], after[1:]
		}
		path := prefix + max(was.name, is.name) // the names are equal, or one is empty
		switch {
		case was == is:
		case was.mode == filemode.Dir || is.mode == filemode.Dir:
			changes, err = s.appendModeChanges(changes, path+"/", was.id, is.id, depth+1)
			if err != nil {
				return nil, err
			}
		default:
			change := Change{Path: path, Old: hashOf(was.id), New: hashOf(is.id)}
			changes = append(changes, ModeChange{Change: change, OldMode: uint32(was.mode), NewMode: uint32(is.mode)})
		}
	}
	return changes, nil
}
