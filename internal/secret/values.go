package secret

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/internal/apikey"
)

// value is one way in which a variable's secret may be printed.
type value struct{ variable, text string }

// environmentValues returns the secrets in this process's variables, and in those that it has withdrawn.
func environmentValues() (values []value) {
	keys := apikey.Variables()
	for _, pair := range slices.Concat(os.Environ(), apikey.Environ(keys...)) {
		name, content, _ := strings.Cut(pair, "=")
		for _, secret := range secretsIn(content, slices.Contains(keys, name) || namesSecret(name)) {
			for _, spelling := range spellings(secret) {
				values = append(values, value{name, spelling})
			}
		}
	}
	return values
}

// secretsIn returns what has to be masked of a variable's content. A variable of any name may hold a URL's password.
func secretsIn(content string, named bool) (secrets []string) {
	const shortestLine = 20 // a shorter line of a key file or of JSON is punctuation, or a field that is no secret
	content = strings.TrimSpace(content)
	switch {
	case named && strings.Contains(content, "\n"):
		for line := range strings.Lines(content) {
			line = strings.TrimSpace(line)
			if len(line) >= shortestLine && !strings.HasPrefix(line, "-----") {
				secrets = append(secrets, line)
			}
		}
	case named && !isFile(content):
		secrets = append(secrets, content)
	}
	if strings.Contains(content, "://") {
		if address, err := url.Parse(content); err == nil {
			password, _ := address.User.Password()
			secrets = append(secrets, password)
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return !isDistinct(secret) })
}

func isFile(content string) bool {
	if !filepath.IsAbs(content) {
		return false
	}
	_, err := os.Stat(filepath.Dir(content))
	return err == nil && filepath.Dir(content) != string(filepath.Separator)
}

// spellings returns a secret as it is, and as JSON and URLs have it.
func spellings(secret string) []string {
	escaped, _ := json.Marshal(secret) // a string always has a form in JSON
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(secret)
	all := []string{secret, quoted, string(escaped[1 : len(escaped)-1]), url.QueryEscape(secret)}
	slices.Sort(all)
	return slices.Compact(all)
}

// namesSecret reports whether variables of this name usually hold a secret.
func namesSecret(name string) bool {
	words := strings.Split(strings.ToUpper(name), "_")
	last := words[len(words)-1]
	switch last {
	case "KEY", "PASS", "PWD", "PAT", "AUTH", "CREDENTIALS":
		harmless := []string{"PUBLIC", "CACHE", "GPG", "SORT", "PRIMARY", "PARTITION"}
		return len(words) > 1 && !slices.Contains(harmless, words[len(words)-2])
	case "FILE", "PATH", "DIR", "URL", "URI", "ENDPOINT", "ID", "NAME", "TYPE", "ENV", "COMMAND", "TTL", "HEADER":
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		ends := func(end string) bool { return strings.HasSuffix(word, end) }
		return slices.ContainsFunc([]string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY"}, ends)
	})
}

// isDistinct reports whether a secret can be told from ordinary text wherever it stands.
func isDistinct(secret string) bool {
	const shortest, shortestMixed = 8, 6
	mixed := strings.ContainsAny(secret, digits) && strings.Trim(secret, digits+".") != ""
	return (len(secret) >= shortest || len(secret) >= shortestMixed && mixed) && !isPlaceholder(secret)
}

const digits = "0123456789"

// isPlaceholder reports whether text stands where a secret would, and is none.
func isPlaceholder(text string) bool {
	switch strings.ToLower(text) {
	case "password", "passwd", "pass", "secret", "token", "postgres", "changeme", "redacted", "placeholder", "required",
		"disabled", "localhost", "undefined", "not-needed", "none", "null", "true", "false":
		return true
	}
	isVariable := strings.HasPrefix(text, "$") && strings.ToUpper(text) == text
	opens := func(start string) bool { return strings.HasPrefix(text, start) }
	return isVariable || strings.Trim(text, "*xX.…") == "" ||
		slices.ContainsFunc([]string{"${", "$(", "{", "<", "[", "%s", "%v"}, opens) && !strings.ContainsAny(text, digits)
}

func findValues(text string, values []value) (found []span) {
	for _, v := range values {
		for at := 0; ; {
			start := strings.Index(text[at:], v.text)
			if start < 0 {
				break
			}
			at += start + len(v.text)
			found = append(found, span{at - len(v.text), at, "the value of " + v.variable})
		}
	}
	return found
}
