package disk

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
