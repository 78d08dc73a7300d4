package plan

import (
	"errors"
	"fmt"
	"hash/fnv"
	"strings"
)

// Limits on what a plan may hold.
const (
	MaxIDBytes   = 128
	MaxTasks     = 200_000
	MaxFileBytes = 64 << 20
	// MaxItems is the longest checklist of one task, whose record is read and written whole.
	MaxItems = 2_000
)

// ErrTooLarge is wrapped by every error that reports input past a limit.
var ErrTooLarge = errors.New("too large")

// CheckID says why id cannot name a plan or a task. An id that passes is safe as a file, ref and branch name on every
// platform. The error for one that is too long wraps ErrTooLarge.
func CheckID(id string) error {
	if len(id) > MaxIDBytes {
		return fmt.Errorf("id %.20q… is %w: %d bytes, and the limit is %d", id, ErrTooLarge, len(id), MaxIDBytes)
	}
	var why string
	switch {
	case id == "":
		why = "is empty"
	case !alphanumeric(rune(id[0])):
		why = "must start with a letter or a digit"
	case strings.ContainsFunc(id, func(r rune) bool { return !idRune(r) }):
		why = `may hold only the letters A to Z, digits, ".", "_" and "-"`
	case strings.Contains(id, "..") || strings.HasSuffix(id, ".") || strings.HasSuffix(strings.ToLower(id), ".lock"):
		why = `may not hold ".." or end in "." or ".lock"`
	case deviceName(id):
		why = "is a device name on Windows"
	default:
		return nil
	}
	return fmt.Errorf("id %q %s", id, why)
}

// Slug turns text into a valid lower-case id of at most limit bytes, or "" if it has no ASCII letter or digit.
func Slug(text string, limit int) string {
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !alphanumeric(r) }), "-")
	if len(slug) > limit {
		slug = slug[:limit]
		if cut := strings.LastIndexByte(slug, '-'); cut > 0 {
			slug = slug[:cut]
		}
	}
	if deviceName(slug) {
		slug += "-1"
	}
	return slug
}

// MapID returns id if it is valid, and otherwise a valid id that depends on nothing but id.
func MapID(id string) string {
	if CheckID(id) == nil {
		return id
	}
	sum := fnv.New32a()
	sum.Write([]byte(id))
	return strings.TrimPrefix(fmt.Sprintf("%s-%08x", Slug(id, 40), sum.Sum32()), "-")
}

func alphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func idRune(r rune) bool { return alphanumeric(r) || r == '.' || r == '_' || r == '-' }

func deviceName(id string) bool {
	stem, _, _ := strings.Cut(id, ".")
	if len(stem) != 3 && len(stem) != 4 {
		return false
	}
	switch name := strings.ToLower(stem[:3]); name {
	case "con", "prn", "aux", "nul":
		return len(stem) == 3
	case "com", "lpt":
		return len(stem) == 4 && '1' <= stem[3] && stem[3] <= '9'
	}
	return false
}
