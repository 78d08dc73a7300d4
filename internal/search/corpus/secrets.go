package corpus

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"lodestar/internal/apikey"
)

// containsSecrets reports whether files of a name, in lower case, usually contain secrets.
func containsSecrets(base string) bool {
	switch base {
	case ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials", ".dev.vars", "kubeconfig",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519":
		return true
	}
	ext := path.Ext(base)
	switch ext {
	case ".pem", ".key", ".ppk", ".env", ".tfstate", ".tfvars":
		return true
	case "", ".json", ".yaml", ".yml", ".toml", ".ini", ".txt": // credentials.go is code
		if stem := strings.TrimPrefix(strings.TrimSuffix(base, ext), "."); stem == "credentials" || stem == "secrets" {
			return true
		}
	}
	starts := func(start string) bool { return strings.HasPrefix(base, start) }
	return slices.ContainsFunc([]string{".env.", ".env-", ".env_", ".envrc"}, starts) ||
		strings.Contains(base, ".tfstate.") || strings.Contains(base, ".tfvars.")
}

// privateKey matches a key's first line and its body, also as a JSON string has them. It leaves out code that only
// names that line.
var privateKey = regexp.MustCompile(`(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\[rn]|[A-Z][\w-]*: [^\n\\]*)*)` +
	`([A-Za-z0-9+/]{32}(?:[A-Za-z0-9+/=\s]|\\[rn/])*)`)

// withoutKeys takes out private keys, and the API keys of the environment. Lines keep their numbers.
func withoutKeys(text string) string {
	if strings.Contains(text, "PRIVATE KEY") {
		text = privateKey.ReplaceAllStringFunc(text, func(key string) string {
			parts := privateKey.FindStringSubmatch(key)
			return parts[1] + apikey.Withheld + strings.Repeat("\n", strings.Count(parts[2], "\n"))
		})
	}
	return apikey.Redact(text)
}
