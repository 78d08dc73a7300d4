package plan

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ValidLock reports whether a lock is a well-formed glob.
func ValidLock(glob string) bool { return glob != "" && doublestar.ValidatePattern(glob) }

// Covers reports whether a file lies within the locks. A lock on a directory covers all below it.
func Covers(locks []string, file string) bool {
	return slices.ContainsFunc(locks, func(glob string) bool {
		return matches(path.Clean(glob), file) || matches(path.Clean(glob)+"/**", file)
	})
}

// matches also takes a glob literally, since some frameworks put brackets into file names.
func matches(glob, name string) bool { return glob == name || doublestar.MatchUnvalidated(glob, name) }

// Overlap reports whether some path could lie within both sets of locks. When in doubt it says yes.
func Overlap(a, b []string) bool {
	for _, x := range a {
		for _, y := range b {
			if segmentsOverlap(segments(x), segments(y)) {
				return true
			}
			if Covers([]string{x}, path.Clean(y)) || Covers([]string{y}, path.Clean(x)) {
				return true
			}
		}
	}
	return false
}

// segments splits a glob. One that may name a directory gets a final "**".
func segments(glob string) []string {
	glob = path.Clean(glob)
	if glob == "." {
		return []string{"**"}
	}
	// Alternatives that span directories cannot be split, so they stand for everything beside them.
	open, end := strings.IndexByte(glob, '{'), strings.LastIndexByte(glob, '}')
	if 0 <= open && open < end && strings.Contains(glob[open:end], "/") {
		glob = glob[:strings.LastIndexByte(glob[:open], '/')+1] + "**"
	}
	parts := strings.Split(glob, "/")
	if last := parts[len(parts)-1]; last != "**" && strings.LastIndexByte(last, '.') <= 0 {
		parts = append(parts, "**")
	}
	return parts
}

func segmentsOverlap(a, b []string) bool {
	// reach[j] says that the segments of a so far and the first j of b can match one path.
	reach := make([]bool, len(b)+1)
	reach[0] = true
	for i := 0; ; i++ {
		anyA := i < len(a) && a[i] == "**"
		for j := range b {
			reach[j+1] = reach[j+1] || reach[j] && (anyA || b[j] == "**")
		}
		if i == len(a) {
			return reach[len(b)]
		}
		next := make([]bool, len(b)+1)
		for j, reached := range reach {
			if reached && (anyA || j < len(b) && b[j] == "**") {
				next[j] = true
			} else if reached && j < len(b) && namesOverlap(a[i], b[j]) {
				next[j+1] = true
			}
		}
		reach = next
	}
}

func namesOverlap(a, b string) bool {
	const wild = "*?[]{}"
	if !strings.ContainsAny(a, wild) || !strings.ContainsAny(b, wild) {
		return matches(a, b) || matches(b, a)
	}
	startA, startB := a[:strings.IndexAny(a, wild)], b[:strings.IndexAny(b, wild)]
	endA, endB := a[strings.LastIndexAny(a, wild)+1:], b[strings.LastIndexAny(b, wild)+1:]
	return (strings.HasPrefix(startA, startB) || strings.HasPrefix(startB, startA)) &&
		(strings.HasSuffix(endA, endB) || strings.HasSuffix(endB, endA))
}

// Schedule yields a queue in its order, except that tasks whose locks overlap the locks in use come last.
func Schedule(queue iter.Seq[*Node], inUse []string) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		var passed []*Node
		for n := range queue {
			if Overlap(n.Locks, inUse) {
				passed = append(passed, n)
			} else if !yield(n) {
				return
			}
		}
		slices.Values(passed)(yield)
	}
}
