package agentcmd

import (
	"regexp"
	"strings"
	"sync"
	"time"
)

// saysLimited reports whether an error's text is one of the providers' ways to say that a usage limit was met.
func saysLimited(text string) bool {
	text = strings.ToLower(text)
	for _, phrase := range []string{
		"usage limit", "hit your limit", "hit your session limit", "hit your weekly limit", "out of extra usage",
		"out of usage credits", "out of credits", "rate limit reached", "rate limit exceeded", "rate_limit_error",
		"429 too many requests", "quota exceeded", "exceeded your current quota", "exhausted your daily quota",
		"exhausted your capacity",
	} {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}

var (
	resetDelay = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:try again|retry|resets?) (?:in|after) ((?:\d[\d.]* ?[a-z]+(?:,? (?:and )?)?)+)`)
	})
	delayPart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(\d[\d.]*) ?(ms|[dhms])`)
	})
	resetClock = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[Tt]ry again at (?:(\w{3} \d+)\w\w(, \d{4} ))?(\d+:\d\d [AP]M)`)
	})
)

// resetTime finds in an error's text when a limit ends, or returns the zero time. A time of day is in now's zone, as
// the host runs on this machine.
func resetTime(text string, now time.Time) time.Time {
	if found := resetClock().FindStringSubmatch(text); found != nil {
		day := found[1] + found[2]
		if day == "" {
			day = now.Format("Jan 2, 2006 ")
		}
		at, err := time.ParseInLocation("Jan 2, 2006 3:04 PM", day+found[3], now.Location())
		if err != nil {
			return time.Time{}
		}
		// The seconds were cut off, so the limit may last until that minute is over.
		return at.Add(time.Minute)
	}
	found := resetDelay().FindStringSubmatch(text)
	if found == nil || strings.Contains(found[1], "month") {
		return time.Time{}
	}
	var delay time.Duration
	for _, part := range delayPart().FindAllStringSubmatch(strings.ToLower(found[1]), -1) {
		unit, times := part[2], time.Duration(1)
		if unit == "d" {
			unit, times = "h", 24
		}
		if length, err := time.ParseDuration(part[1] + unit); err == nil {
			delay += times * length
		}
	}
	if delay <= 0 {
		return time.Time{}
	}
	return now.Add(delay)
}
