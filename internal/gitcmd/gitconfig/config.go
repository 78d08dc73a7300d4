// Package gitconfig reads git's configuration without starting git.
//
// go-git's decoder is not used: it cannot tell "key", which is true, from "key =", which is false, and importing it
// runs the initialisers of encoding/gob in every process.
package gitconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Config is a list of settings, in which later ones win.
type Config []Setting

const maxIncludeDepth = 10

// Load reads a file and those it includes. A missing file is empty.
func Load(path string) (Config, error) { return load(path, 0) }

func load(path string, depth int) (Config, error) {
	if depth > maxIncludeDepth {
		return nil, fmt.Errorf("read %s: includes are nested too deeply", path)
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	settings, err := Parse(string(data))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	config := make(Config, 0, len(settings))
	for _, s := range settings {
		config = append(config, s)
		conditional := strings.HasPrefix(s.Key, "includeif.") && strings.HasSuffix(s.Key, ".path")
		if s.Value == "" || s.Key != "include.path" && !conditional {
			continue
		}
		included, err := include(path, s.Value, depth)
		// Git does not open a file whose condition is false, so a fault in one is for git to report.
		if err != nil && !conditional {
			return nil, err
		}
		for _, inner := range included {
			inner.Conditional = inner.Conditional || conditional
			config = append(config, inner)
		}
	}
	return config, nil
}

// include reads the file that the one at from names.
func include(from, named string, depth int) (Config, error) {
	path, err := ExpandPath(named)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", from, err)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(from), path)
	}
	return load(path, depth+1)
}

// canonical spells a key as Setting does. Only a subsection's case matters.
func canonical(key string) string {
	first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.')
	if first < 0 {
		return key
	}
	return strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:])
}

func (c Config) last(key string) (Setting, bool) {
	key = canonical(key)
	for _, s := range slices.Backward(c) {
		if s.Key == key {
			return s, true
		}
	}
	return Setting{}, false
}

// Get returns the last value of a key that depends on no condition. It serves the keys that describe a repository's
// format and layout, and Lookup serves the others.
func (c Config) Get(key string) (string, bool) {
	key = canonical(key)
	for _, s := range slices.Backward(c) {
		if s.Key == key && !s.Conditional {
			return s.Value, true
		}
	}
	return "", false
}

// Value is Get for callers to whom an absent key is an empty one.
func (c Config) Value(key string) string {
	value, _ := c.Get(key)
	return value
}

// True reports whether git reads value as a true boolean.
func True(value string) bool {
	switch strings.ToLower(value) {
	case "true", "yes", "on":
		return true
	}
	n, err := strconv.Atoi(value)
	return err == nil && n != 0
}
