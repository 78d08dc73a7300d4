package term

import (
	"fmt"
	"strings"
	"time"
)

// Span rounds a length of time to its largest unit: "15m".
func Span(d time.Duration) string {
	d = max(0, d)
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", int(d.Seconds()))
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0fm", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0fh", d.Hours())
	}
	return fmt.Sprintf("%.0fd", d.Hours()/24)
}

// Left says how long a lease still lasts.
func Left(until, now time.Time) string {
	if !until.After(now) {
		return "ran out"
	}
	return Span(until.Sub(now)) + " left"
}

// Bar draws a share. It is empty only for nothing, and full only for all.
func Bar(width, part, whole int) string {
	filled := width * min(part, whole) / max(1, whole)
	if part > 0 && whole > 0 && width > 1 {
		filled = max(1, filled)
	}
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
}
