package disk

import (
	"io"
	"slices"
)

// ReadFile is os.ReadFile by way of Open.
func ReadFile(path string) ([]byte, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	data := make([]byte, 0, 512)
	for {
		n, err := f.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		if err == io.EOF {
			return data, nil
		}
		if err != nil {
			return nil, err
		}
		if len(data) == cap(data) {
			info, err := f.Stat()
			if err != nil {
				return nil, err
			}
			data = slices.Grow(data, max(int(info.Size())-len(data), 0)+1)
		}
	}
}

// Names lists a directory in no particular order. A missing directory is empty.
func Names(dir string) ([]string, error) {
	f, err := Open(dir)
	var names []string
	if err == nil {
		defer f.Close() //nolint:errcheck // only read
		names, err = f.Readdirnames(-1)
	}
	if Absent(err) {
		return nil, nil
	}
	return names, err
}
