package odb

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
)

// encodePackIndex returns the .idx file, in version 2, of what EncodePack made of objects. go-git's encoder knows only
// one hash function in a build.
func encodePackIndex(format Format, objects []Object, pack []byte, offsets []int) []byte {
	const isLarge = 1 << 31
	order := make([]int, len(objects))
	var startingWith [256]uint32
	for i, o := range objects {
		order[i] = i
		startingWith[o.ID[0]]++
	}
	slices.SortFunc(order, func(a, b int) int { return strings.Compare(string(objects[a].ID), string(objects[b].ID)) })

	var fanout, ids, checksums, small, large []byte
	var total uint32
	for _, count := range startingWith {
		total += count
		fanout = binary.BigEndian.AppendUint32(fanout, total)
	}
	for _, i := range order {
		ids = append(ids, objects[i].ID...)
		checksums = binary.BigEndian.AppendUint32(checksums, crc32.ChecksumIEEE(pack[offsets[i]:offsets[i+1]]))
		offset := uint64(offsets[i])
		if offset < isLarge {
			small = binary.BigEndian.AppendUint32(small, uint32(offset))
			continue
		}
		small = binary.BigEndian.AppendUint32(small, isLarge|uint32(len(large)/8))
		large = binary.BigEndian.AppendUint64(large, offset)
	}
	packSum := pack[len(pack)-int(format):]
	index := slices.Concat([]byte("\xfftOc\x00\x00\x00\x02"), fanout, ids, checksums, small, large, packSum)
	h := format.newHash()
	h.Write(index)
	return h.Sum(index)
}
