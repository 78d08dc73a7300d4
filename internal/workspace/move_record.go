package workspace

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"lodestar/internal/gitcmd/gitfile"
	"lodestar/merge"
)

// writeMoveRecord notes in a file that a move is about to be made.
func writeMoveRecord(file string, move merge.Move) error {
	data, err := json.Marshal(move)
	if err != nil {
		return err
	}
	return gitfile.WriteFile(file, data, 0o666)
}

// readMoveRecord returns the move that a file says was begun, or nil if there is none to resume.
func readMoveRecord(file string) (*merge.Move, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var move merge.Move
	if json.Unmarshal(data, &move) != nil {
		return nil, nil //nolint:nilerr // the record was cut short, so the branch did not move
	}
	return &move, nil
}
