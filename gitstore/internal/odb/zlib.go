package odb

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"io"
	"io/fs"
	"math"
)

// maxStored is the most that one uncompressed deflate block holds.
const maxStored = math.MaxUint16

// appendStored appends a zlib stream that holds the parts, at most maxStored bytes in all, uncompressed.
func appendStored(out []byte, parts ...[]byte) []byte {
	out = append(out, 0x78, 0x01, 0x01, 0, 0, 0, 0)
	start := len(out)
	for _, part := range parts {
		out = append(out, part...)
	}
	size := uint16(len(out) - start)
	binary.LittleEndian.PutUint16(out[start-4:], size)
	binary.LittleEndian.PutUint16(out[start-2:], ^size)
	return binary.BigEndian.AppendUint32(out, adler32.Checksum(out[start:]))
}

// cutStored undoes appendStored without a decompressor and its window. It declines any other stream.
func cutStored(stream []byte) ([]byte, bool) {
	const head, tail = 7, 4
	if len(stream) < head+tail || string(stream[:3]) != "\x78\x01\x01" {
		return nil, false
	}
	data, sum := stream[head:len(stream)-tail], stream[len(stream)-tail:]
	size := binary.LittleEndian.Uint16(stream[3:])
	return data, int(size) == len(data) && ^size == binary.LittleEndian.Uint16(stream[5:]) &&
		adler32.Checksum(data) == binary.BigEndian.Uint32(sum)
}

// deflater makes its compressor, which costs a megabyte of zeroed memory, on first use.
type deflater struct{ w *zlib.Writer }

func (d *deflater) append(out, data []byte) []byte {
	buf := bytes.NewBuffer(out)
	if d.w == nil {
		d.w, _ = zlib.NewWriterLevel(buf, zlib.BestSpeed) // the level is valid
	} else {
		d.w.Reset(buf)
	}
	_, _ = d.w.Write(data) // a bytes.Buffer does not fail
	_ = d.w.Close()
	return buf.Bytes()
}

// inflater is a reusable decompressor with its input buffer.
type inflater struct {
	in *bufio.Reader
	z  io.Reader
}

func newInflater() *inflater { return &inflater{in: bufio.NewReaderSize(nil, 2048)} }

// inflate reads one zlib stream from f.in and checks its checksum. The expected size is only a hint, since damage may
// have made it huge.
func (f *inflater) inflate(expected int64) ([]byte, error) {
	var err error
	if z, ok := f.z.(zlib.Resetter); ok {
		err = z.Reset(f.in, nil)
	} else {
		f.z, err = zlib.NewReader(f.in)
	}
	if err != nil {
		return nil, damaged(err)
	}
	data := make([]byte, 0, min(expected, 1<<20)+1)
	for {
		n, err := f.z.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		if err == io.EOF {
			return data, nil
		}
		if err != nil {
			return nil, damaged(err)
		}
		if len(data) == cap(data) {
			data = append(data, 0)[:len(data)]
		}
	}
}

// damaged marks an error from decoding as ErrCorrupt, and leaves one from the operating system as it is.
func damaged(err error) error {
	if _, system := errors.AsType[*fs.PathError](err); system || err == nil {
		return err
	}
	return fmt.Errorf("%w: %w", ErrCorrupt, err)
}
