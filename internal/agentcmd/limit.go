package agentcmd

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// mentions reports whether a text has one of the phrases, which are in lower case.
func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// saysLimited reports whether an error's text is one of the providers' ways to say that a usage limit was met.
func saysLimited(text string) bool {
	return mentions(text,
		"usage limit", "hit your limit", "hit your session limit", "hit your weekly limit", "out of extra usage",
		"out of usage credits", "out of credits", "rate limit reached", "rate limit exceeded", "rate_limit_error",
		"too many requests", "quota exceeded", "exceeded your current quota", "exhausted your daily quota",
		"exhausted your capacity", "resource_exhausted")
}

// saysNoCredit reports whether an error's text says that the account has to be paid for.
func saysNoCredit(text string) bool {
	if mentions(text, "resource_exhausted", "docs/rate-limits") {
		return false // Google words a limit that passes as OpenAI words an empty account
	}
	return mentions(text,
		"credit balance", "insufficient_quota", "insufficient credit", "insufficient balance", "out of credits",
		"check your plan and billing", "payment required", "billing_error")
}

// saysNoAccess reports whether an error's text says that the key or the login is missing or bad.
func saysNoAccess(text string) bool {
	return mentions(text,
		"invalid api key", "invalid x-api-key", "invalid_api_key", "incorrect api key", "api key not valid",
		"api_key_invalid", "api key expired", "api key is missing", "missing api key", "unauthorized", "unauthenticated",
		"authentication_error", "authentication_failed", "authentication failed", "failed to authenticate",
		"no authentication information", "set an auth method", "not logged in", "/login", "sign in again",
		"token has expired", "missing environment variable")
}

// saysOutage reports whether an error's text says that the provider is overloaded or cannot be reached.
func saysOutage(text string) bool {
	return mentions(text,
		"overloaded", "high demand", "at capacity", "internal server error", "bad gateway", "service unavailable",
		"gateway timeout", "connection error", "connection refused", "connection reset", "econnrefused", "econnreset",
		"enotfound", "etimedout", "unable to connect", "cannot connect", "fetch failed", "error sending request",
		"stream disconnected", "request timed out")
}

// statusIn returns the HTTP status that an error's text names, or 0.
func statusIn(text string) int {
	found := namedStatus().FindStringSubmatch(text)
	if found == nil {
		return 0
	}
	status, _ := strconv.Atoi(found[1]) // it is three digits
	return status
}

var (
	namedStatus = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(?:status|status code|api error|http|code)"?:? ?([45]\d\d)\b`)
	})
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
