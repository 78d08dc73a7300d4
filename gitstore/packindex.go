package gitstore

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"lodestar/gitstore/internal/disk"
)

// inMultiPackIndex reports whether a multi-pack-index names a pack, or one that git is writing may do so.
func (s *Store) inMultiPackIndex(name string) (bool, error) {
	single := s.packPath("multi-pack-index", "")
	chain := s.packPath("multi-pack-index.d", "")
	made, err := os.Stat(s.packPath(name, ".idx"))
	if err != nil {
		return false, err
	}
	// The locks are looked at first, because git renames one to the index. One that a killed git left long ago must
	// not keep newer packs.
	for _, lock := range []string{single + ".lock", filepath.Join(chain, "multi-pack-index-chain.lock")} {
		if info, err := os.Stat(lock); err == nil && !info.ModTime().Before(made.ModTime()) {
			return true, nil
		}
	}
	layers, err := disk.Names(chain)
	if err != nil {
		return false, err
	}
	indexes := []string{single}
	for _, layer := range layers {
		if strings.HasSuffix(layer, ".midx") {
			indexes = append(indexes, filepath.Join(chain, layer))
		}
	}
	for _, index := range indexes {
		names, err := indexedPacks(index)
		if unlessAbsent(err) != nil {
			return false, fmt.Errorf("read %s: %w", index, err)
		}
		if bytes.Contains(names, []byte(name+".")) {
			return true, nil
		}
	}
	return false, nil
}

// indexedPacks returns the chunk of a multi-pack-index that holds the names of its packs. See gitformat-pack(5).
func indexedPacks(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // only read
	var header struct {
		Signature                     [4]byte
		Version, Hash, Chunks, Layers uint8
		Packs                         uint32
	}
	if err := binary.Read(file, binary.BigEndian, &header); err != nil {
		return nil, err
	}
	// A last row says where the last chunk ends.
	rows := make([]struct {
		ID     [4]byte
		Offset int64
	}, int(header.Chunks)+1)
	if err := binary.Read(file, binary.BigEndian, rows); err != nil {
		return nil, err
	}
	for i, row := range rows[:header.Chunks] {
		if string(row.ID[:]) == "PNAM" {
			return io.ReadAll(io.NewSectionReader(file, row.Offset, rows[i+1].Offset-row.Offset))
		}
	}
	return nil, errors.New("it lists no packs")
}
