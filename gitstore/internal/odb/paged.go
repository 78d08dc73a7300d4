package odb

import (
	"errors"
	"io"
	"io/fs"
	"sync/atomic"
)

const (
	pageSize  = 16 << 10
	pageSlots = 1024
)

// pagedFile keeps pages of a file that never changes, so that many small reads cost few system calls. Each page has
// one slot that it can be in, which bounds the memory.
type pagedFile struct {
	file  io.ReaderAt
	slots [pageSlots]atomic.Pointer[page]
}

type page struct {
	number int64
	data   []byte
}

// ReadAt implements io.ReaderAt.
func (f *pagedFile) ReadAt(buf []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	done := 0
	for done < len(buf) {
		at := offset + int64(done)
		data, err := f.page(at / pageSize)
		if err != nil {
			return done, err
		}
		within := int(at % pageSize)
		if within >= len(data) {
			return done, io.EOF
		}
		done += copy(buf[done:], data[within:])
	}
	return done, nil
}

func (f *pagedFile) page(number int64) ([]byte, error) {
	slot := &f.slots[number%pageSlots]
	if kept := slot.Load(); kept != nil && kept.number == number {
		return kept.data, nil
	}
	data := make([]byte, pageSize)
	n, err := f.file.ReadAt(data, number*pageSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	slot.Store(&page{number, data[:n]})
	return data[:n], nil
}
