package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// shape is a kind of credential that is known by its looks, or by the words before it.
type shape struct {
	what string
	// signs are in lower case. A line without one of them is not searched, and the pattern not even compiled.
	signs []string
	// pattern has the credential as its last group.
	pattern func() *regexp.Regexp
	// accept, if set, has the last word. It gets the pattern's groups.
	accept func(groups []string) bool
}

const (
	// wordStart also allows for a line break in a quoted string, and for a colour.
	wordStart = `(?:^|[^A-Za-z0-9]|\\[nrt]|\[[0-9;]*m)`
	// quote may be escaped, as in JSON.
	quote = `\\*["']?`
	// bare is a character of a value. It is none that could end a quoted string, or escape in one.
	bare = `[^\s"'\\\x60\x1b]`
)

func newShape(what, signs, pattern string, accept func([]string) bool) shape {
	compile := func() *regexp.Regexp { return regexp.MustCompile(pattern) }
	return shape{what, strings.Fields(signs), sync.OnceValue(compile), accept}
}

// token is the shape of a credential that starts with a prefix of its own.
func token(what, signs, pattern string) shape {
	return newShape(what, signs, wordStart+"("+pattern+")", nil)
}

var shapes = sync.OnceValue(func() []shape {
	return []shape{
		token("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", `gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}`),
		token("a GitLab token", "glpat- gldt- glrt- glcbt- glptt- gloas-",
			`gl(?:pat|dt|rt|cbt|ptt|oas)-[\w-]{20,}(?:\.[\w-]+)*`),
		token("a model provider's key", "sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-",
			`sk-(?:ant-[a-z]+\d\d|proj|svcacct|admin|or-v1)-[\w-]{20,}`),
		newShape("a model provider's key", "sk-", wordStart+`(sk-[\w-]{20,})`, looksRandom),
		token("a model provider's key", "gsk_ xai- hf_ pplx-", `(?:gsk_|xai-|hf_|pplx-)[A-Za-z0-9]{30,}`),
		token("an AWS key", "akia asia", `(?:AKIA|ASIA)[A-Z0-9]{16}\b`),
		token("a Google key", "aiza ya29. gocspx-", `AIza[\w-]{30,}|ya29\.[\w.-]{30,}|GOCSPX-[\w-]{20,}`),
		token("a Slack token", "xox xapp-", `(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{10,}`),
		token("a Stripe key", "k_live_ k_test_ whsec_", `(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}`),
		token("a package registry's token", "npm_ pypi-ag dckr_pat_",
			`npm_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{40,}|dckr_pat_[\w-]{20,}`),
		token("a service's token", "sg. dop_v1_ hvs. shpat_ age-secret-key-",
			`SG\.[\w-]{20,}\.[\w-]{30,}|(?:dop_v1_|hvs\.|shpat_|AGE-SECRET-KEY-)[\w-]{24,}`),
		token("a JSON web token", "eyj", `eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`),
		newShape("a webhook's address", "hooks.slack.com/ discord.com/api/webhooks/",
			`(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]{20,})`, nil),
		newShape("a password in a URL", "://", `://[^\s:/?#@"'\\]*:([^\s/?#"'\\]+|[A-Za-z+][\w+/=-]+)@[\w\[]`, isSet),
		newShape("a token in a URL", "://", `https?://([A-Za-z0-9]{32,})@`, nil),
		newShape("a password in a connection string", "@tcp(", `\w:(`+bare+`+)@tcp\(`, isSet),
		newShape("an Authorization header", "authorization",
			`(?i)authorization`+quote+`\s*[:=]>?\s*\[?`+quote+`(?:bearer|basic|token) +([\w.~+/=-]{8,})`, isNoWord),
		newShape("a key in a header", "authorization api-key private-token auth-token",
			`(?i)(?:authorization|api-key|private-token|auth-token)`+quote+`: *\[?`+quote+`([\w.~+/=-]{16,})`, hasDigit),
		newShape("an AWS key", "secret_access_key secretaccesskey session_token sessiontoken",
			`(?i)(?:secret_?access_?key|session_?token)`+quote+`\s*[:=]\s*`+quote+`([A-Za-z0-9+/=]{40,})`, nil),
		newShape("a password in a connection string", "password= pwd= accountkey= accesskey= token= api_key= secret= sig=",
			`(?i)(?:^|[;?&:\s"']|\\n|\\u0026)(?:password|pwd|(?:account|sharedaccess|api_)key|(?:access_|private_|_auth)token|`+
				`client_secret|sig)=([^\s"'\\\x60\x1b;&]+)`, isLiteral),
		newShape("the value of a secret variable",
			"token= token_ secret= secret_ password= password_ passwd= passphrase= pass= key= pwd= pat= auth=",
			wordStart+`([A-Z][A-Z0-9_]+)=`+quote+`(`+bare+`+)`, isSecretAssignment),
	}
})

func credential(groups []string) string { return groups[len(groups)-1] }

func isSet(groups []string) bool { return !isPlaceholder(credential(groups)) }

func hasDigit(groups []string) bool { return strings.ContainsAny(credential(groups), digits) }

// isNoWord leaves sentences about a header alone.
func isNoWord(groups []string) bool {
	const longestWord = 19
	rest := credential(groups)[1:]
	return isSet(groups) && (len(rest) > longestWord || strings.Trim(rest, "abcdefghijklmnopqrstuvwxyz.-") != "")
}

// looksRandom tells a key from a name that is made of words and dashes.
func looksRandom(groups []string) bool {
	const longestWord = 15
	isRandom := func(part string) bool { return len(part) > longestWord && strings.ContainsAny(part, digits) }
	return slices.ContainsFunc(strings.Split(credential(groups), "-"), isRandom)
}

// isLiteral leaves alone the arguments in a line of code, and the working directory.
func isLiteral(groups []string) bool {
	text := credential(groups)
	isCode := !hasDigit(groups) && strings.ContainsAny(text, "(),.[")
	return isSet(groups) && !isCode && !strings.Contains(groups[0], "PWD=/")
}

func isSecretAssignment(groups []string) bool {
	text := credential(groups)
	isCode := !hasDigit(groups) && strings.ContainsAny(text, "([")
	return namesSecret(groups[1]) && isDistinct(text) && !isCode && !isFile(text)
}

func findShapes(text string) (found []span) {
	lower := strings.ToLower(text)
	present := slices.DeleteFunc(slices.Clone(shapes()), func(s shape) bool { return !s.signedIn(lower) })
	if len(present) == 0 {
		return nil
	}
	at := 0
	for line := range strings.Lines(text) {
		lower := strings.ToLower(line)
		for _, s := range present {
			if s.signedIn(lower) {
				found = append(found, s.find(line, at)...)
			}
		}
		at += len(line)
	}
	return found
}

func (s shape) signedIn(lower string) bool {
	return slices.ContainsFunc(s.signs, func(sign string) bool { return strings.Contains(lower, sign) })
}

// find searches a line that starts at an offset of the text.
func (s shape) find(line string, offset int) (found []span) {
	for _, match := range s.pattern().FindAllStringSubmatchIndex(line, -1) {
		var groups []string
		for bounds := range slices.Chunk(match, 2) {
			groups = append(groups, line[bounds[0]:bounds[1]])
		}
		if s.accept == nil || s.accept(groups) {
			found = append(found, span{offset + match[len(match)-2], offset + match[len(match)-1], s.what})
		}
	}
	return found
}
