// Package phrase puts names, counts and commands into the words of a message.
package phrase

import (
	"fmt"
	"strings"
	"time"
)

// Few joins the first of many names for a message.
func Few(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Count returns "1 task" or "2 tasks".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Short abbreviates a commit id.
func Short(commit string) string { return commit[:min(len(commit), 7)] }

// OneLine folds text onto one line.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// ShortDuration writes 15m where Go would write 15m0s.
func ShortDuration(d time.Duration) string {
	text := d.String()
	if d != 0 && d%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if d != 0 && d%time.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
