package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// samples are the times that one piece of work took.
type samples []time.Duration

func (s *samples) add(d time.Duration) { *s = append(*s, d) }

func (s samples) median() time.Duration { return slices.Sorted(slices.Values(s))[len(s)/2] }

// table starts a Markdown table.
func table(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n", title)
	row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func code(text string) string { return "`" + text + "`" }

func millis(d time.Duration) string {
	if d >= 100*time.Millisecond {
		return thousands(int(d.Milliseconds())) + " ms"
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}

// ratio gives d as a multiple of base, and marks it if that is more than aim.
func ratio(d, base time.Duration, aim float64) string {
	r := float64(d) / float64(base)
	if r >= 100 {
		return judged(fmt.Sprintf("%.0f×", r), r <= aim)
	}
	return judged(fmt.Sprintf("%.2f×", r), r <= aim)
}

func factor(aim float64) string { return fmt.Sprintf("%g×", aim) }

func judged(figure string, met bool) string {
	if met {
		return figure
	}
	return "**" + figure + ", a miss**"
}
