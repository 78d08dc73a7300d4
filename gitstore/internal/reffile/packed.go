package reffile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/gitstore/internal/disk"
	"lodestar/gitstore/internal/odb"
)

// packed calls visit, until it returns false, with each ref in packed-refs whose name starts with prefix.
func (d Dir) packed(prefix string, visit func(Ref) bool) error {
	file, err := disk.Open(filepath.Join(d.Common, "packed-refs"))
	if disk.Absent(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return scanPacked(file, info.Size(), d.Format, prefix, visit)
}

// packedFile reads the lines of packed-refs from any offset.
type packedFile struct {
	file io.ReaderAt
	size int64
	in   *bufio.Reader
}

const packedBlock = 2048

// scanPacked halves its way to the prefix if the file says that it is sorted, as git has made it say since 2.15.
func scanPacked(file io.ReaderAt, size int64, format odb.Format, prefix string, visit func(Ref) bool) error {
	p := packedFile{file, size, bufio.NewReaderSize(nil, packedBlock)}
	if err := p.seek(0); err != nil {
		return err
	}
	header, err := p.in.ReadString('\n')
	if err != nil && err != io.EOF {
		return err
	}
	traits, hasHeader := strings.CutPrefix(header, "# pack-refs with:")
	sorted := hasHeader && slices.Contains(strings.Fields(traits), "sorted")
	var low int64
	for high := size; sorted && high-low > packedBlock; {
		middle := (low + high) / 2
		if err := p.seek(middle); err != nil {
			return err
		}
		_, name, err := p.next()
		if err != nil {
			return err
		}
		if name != "" && name < prefix {
			low = middle
		} else {
			high = middle
		}
	}
	if err := p.seek(low); err != nil {
		return err
	}
	for {
		value, name, err := p.next()
		if err != nil || name == "" {
			return err
		}
		if strings.HasPrefix(name, prefix) {
			if id, _ := format.Parse(value); !visit(Ref{name, id}) {
				return nil
			}
		} else if sorted && name > prefix {
			return nil
		}
	}
}

// seek moves to the start of the file, or to the first line that starts after offset.
func (p packedFile) seek(offset int64) error {
	p.in.Reset(io.NewSectionReader(p.file, offset, p.size-offset))
	if offset == 0 {
		return nil
	}
	if _, err := p.in.ReadString('\n'); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// next returns the next ref, passing over the header and peeled tags. The name is empty at the end.
func (p packedFile) next() (value, name string, _ error) {
	for {
		line, err := p.in.ReadString('\n')
		if err != nil && err != io.EOF {
			return "", "", err
		}
		if line == "" {
			return "", "", nil
		}
		if line[0] == '#' || line[0] == '^' {
			continue
		}
		value, name, _ = strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if name == "" || err != nil {
			return "", "", fmt.Errorf("%w: packed-refs has the line %q", odb.ErrCorrupt, line)
		}
		return value, name, nil
	}
}
