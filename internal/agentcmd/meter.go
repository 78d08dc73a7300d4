package agentcmd

import (
	"bytes"
	"io"
	"os"
)

// Meter is a Reader whose host writes its usage to a file, and prints it late or never.
type Meter interface {
	// Unreported returns what was spent and is in no earlier report. It takes the job's Scratch. Call it now and then
	// while the worker runs, and once more when it has ended.
	Unreported(scratch string) Usage
}

// growingFile follows a file to which another process adds lines.
type growingFile struct{ offset int64 }

// newLines returns the whole lines that were added since the last call. A file that cannot be read has none yet: the
// next call tries again.
func (g *growingFile) newLines(path string) [][]byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Seek(g.offset, io.SeekStart); err != nil {
		return nil
	}
	added, err := io.ReadAll(file)
	if err != nil {
		return nil
	}
	whole := added[:bytes.LastIndexByte(added, '\n')+1]
	g.offset += int64(len(whole))
	return bytes.FieldsFunc(whole, func(r rune) bool { return r == '\n' })
}
