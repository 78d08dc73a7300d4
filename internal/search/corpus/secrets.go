package corpus

import (
	"path"
	"slices"
	"strings"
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
