package gitstore

import (
	"fmt"
	"strings"

	"lodestar/gitstore/internal/odb"
	"lodestar/internal/gitcmd/gitconfig"
)

// traits are the facts of a repository's format that decide how it is accessed.
type traits struct {
	format                      odb.Format
	reftable, partial, precious bool
	needsGit                    bool
}

func readTraits(config gitconfig.Config) (traits, error) {
	t := traits{format: odb.SHA1}
	for _, s := range config {
		switch {
		case s.Key == "core.repositoryformatversion":
			t.needsGit = t.needsGit || s.Value != "0" && s.Value != "1"
		case s.Key == "extensions.objectformat" && s.Value == "sha256":
			t.format = odb.SHA256
		case s.Key == "extensions.objectformat" && s.Value != "sha1":
			return t, fmt.Errorf("unknown object format %q", s.Value)
		case s.Key == "extensions.refstorage" && s.Value != "files":
			t.reftable = true
			t.needsGit = t.needsGit || s.Value != "reftable"
		case s.Key == "extensions.preciousobjects":
			t.precious = gitconfig.True(s.Value)
		case s.Key == "extensions.partialclone",
			strings.HasPrefix(s.Key, "remote.") && strings.HasSuffix(s.Key, ".promisor") && gitconfig.True(s.Value):
			t.partial = true
		case strings.HasPrefix(s.Key, "extensions."):
			switch s.Key[len("extensions."):] {
			case "noop", "noop-v1", "objectformat", "refstorage", "relativeworktrees", "worktreeconfig":
			default:
				t.needsGit = true
			}
		}
	}
	t.needsGit = t.needsGit || t.partial
	return t, nil
}
