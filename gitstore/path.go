package gitstore

import (
	"fmt"
	"strings"
)

// splitPath returns the parts of a path that may be written.
func splitPath(path string) ([]string, error) {
	names := strings.Split(path, "/")
	for _, name := range names {
		if name == "" || name == "." || name == ".." || len(name) > maxName || strings.ContainsAny(name, "\x00\\") ||
			reservedByGit(name) {
			return nil, fmt.Errorf("invalid path %q", path)
		}
	}
	return names, nil
}

// maxName is the longest name in a tree that git fsck accepts.
const maxName = 4096

// reservedByGit reports whether a name is one that git fsck rejects, or whose content it inspects, under any spelling
// that NTFS or HFS+ takes for it. One such entry in a ref's history would make strict servers refuse it for good.
func reservedByGit(name string) bool {
	name = strings.ToLower(strings.Map(func(r rune) rune {
		if 0x200c <= r && r <= 0x200f || 0x202a <= r && r <= 0x202e || 0x206a <= r && r <= 0x206f || r == 0xfeff {
			return -1 // HFS+ ignores these
		}
		return r
	}, name))
	name, _, _ = strings.Cut(name, ":")
	name = strings.TrimRight(name, ". ")
	if short, number, ok := strings.Cut(name, "~"); ok && number != "" && strings.Trim(number, "0123456789") == "" {
		// NTFS's short names, and the hashed ones that it falls back on, cut to make room for the number.
		for _, hashed := range []string{"gi7eba", "gi7d29"} {
			if len(name) == 8 && strings.HasPrefix(hashed, short) {
				return true
			}
		}
		return short == "git" || short == "gitmod" || short == "gitatt"
	}
	return name == ".git" || name == ".gitmodules" || name == ".gitattributes"
}
