package state

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
)

// cachePath names a disposable file that holds only what can be worked out from the state again.
func (s *Store) cachePath(name ...string) string {
	return filepath.Join(s.Git.LocalDir(), "cache", filepath.Join(name...))
}

// readCache returns a reader of what writeCache stored. For a file that is missing or torn, its readAll is false.
func readCache(path string) *codec {
	data, err := os.ReadFile(path)
	end := len(data) - crc32.Size
	if err != nil || end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return reader(nil)
	}
	return reader(data[:end])
}

// writeCache replaces a cache without a lock. Where that fails, as on a read-only disk, readers only stay slower.
func writeCache(path string, c *codec) {
	_ = writeLocal(path, binary.BigEndian.AppendUint32(c.out, crc32.ChecksumIEEE(c.out)))
}
