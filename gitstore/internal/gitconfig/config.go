// Package gitconfig reads a repository's own git configuration.
//
// go-git's decoder is not used: it cannot tell "key", which is true, from "key =", which is false, and importing it
// runs the initialisers of encoding/gob in every process.
package gitconfig

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lodestar/gitstore/internal/disk"
	"lodestar/internal/gitcmd"
)

// Config is a list of settings, in which later ones win.
type Config []Setting

const maxIncludeDepth = 10

// Load reads a file and those it includes, for the repository at gitDir. A missing file is empty.
func Load(path, gitDir string) (Config, error) { return load(path, gitDir, 0) }

func load(path, gitDir string, depth int) (Config, error) {
	data, err := disk.ReadFile(path)
	if disk.Absent(err) {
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
		include := s.Key == "include.path" && s.Value != ""
		if strings.HasPrefix(s.Key, "includeif.") || include && (s.Value[0] == '~' || s.Value[0] == '%') {
			return askGit(path, gitDir)
		}
		if !include {
			continue
		}
		if depth == maxIncludeDepth {
			return nil, fmt.Errorf("read %s: includes are nested too deeply", path)
		}
		if !filepath.IsAbs(s.Value) {
			s.Value = filepath.Join(filepath.Dir(path), s.Value)
		}
		included, err := load(s.Value, gitDir, depth+1)
		if err != nil {
			return nil, err
		}
		config = append(config, included...)
	}
	return config, nil
}

// askGit leaves conditions and path expansion to git.
func askGit(path, gitDir string) (Config, error) {
	fields, err := gitcmd.State(gitDir).Fields(context.Background(), "config", "--file", path, "--includes", "--list", "-z")
	if err != nil {
		return nil, err
	}
	config := make(Config, len(fields))
	for i, field := range fields {
		key, value, assigned := strings.Cut(field, "\n")
		if !assigned {
			value = "true"
		}
		config[i] = Setting{key, value}
	}
	return config, nil
}

// Get returns the last value of a key. Only a subsection's case matters.
func (c Config) Get(key string) (string, bool) {
	first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.')
	if first < 0 {
		return "", false
	}
	key = strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:])
	for _, s := range slices.Backward(c) {
		if s.Key == key {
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
