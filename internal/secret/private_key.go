package secret

import (
	"regexp"
	"strings"
	"sync"
)

var (
	keyHeader = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----`)
	})
	// keyPart matches a key's last line, an escape in a quoted string, or a run of base64.
	keyPart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`-----END|(?:[A-Za-z0-9+/]|\\/|\\u002[bB])+=*|\\+(?:u[0-9a-fA-F]{4}|[a-z])`)
	})
)

// keyBlock follows a PEM private key through a text. It finds the runs of base64 after the first line, so that it does
// not matter whether the key is quoted, or each line has a time or a number before it.
type keyBlock struct {
	// reach is how many more bytes may pass without base64 before the key counts as over. Outside a key it is 0.
	reach int
	// inBody is set if the last long run may be followed by a short one, which is the key's end.
	inBody bool
}

// keyReach has room for the headers of an encrypted key. Text that only names a key's first line is soon left alone.
const keyReach = 300

func (k *keyBlock) find(text string) (found []span) {
	for at := 0; at < len(text); {
		if k.reach <= 0 {
			if !strings.Contains(text[at:], "PRIVATE KEY") {
				break
			}
			header := keyHeader().FindStringIndex(text[at:])
			if header == nil {
				break
			}
			at += header[1]
			*k = keyBlock{reach: keyReach}
		}
		part := keyPart().FindStringIndex(text[at:])
		if part == nil {
			k.reach -= len(text) - at
			break
		}
		start, end := at+part[0], at+part[1]
		k.reach -= start - at
		if k.reach <= 0 {
			continue
		}
		if k.take(text[start:end], text[end:]) {
			found = append(found, span{start, end, "a private key"})
		}
		at = end
	}
	return found
}

// take reports whether a match of keyPart belongs to the key.
func (k *keyBlock) take(part, following string) bool {
	const shortestLine = 32
	following = strings.TrimLeft(following, " ")
	endsLine := following == "" || strings.ContainsAny(following[:1], "\r\n\\") || strings.HasPrefix(following, "-----")
	switch {
	case part == "-----END":
		*k = keyBlock{}
	case len(part) >= shortestLine:
		*k = keyBlock{reach: keyReach, inBody: true}
		return true
	case k.inBody && part[0] != '\\' && (endsLine || strings.HasSuffix(part, "=")):
		k.inBody = false
		return true
	default:
		k.reach -= len(part)
	}
	return false
}
