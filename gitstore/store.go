package gitstore

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lodestar/gitstore/internal/cache"
	"lodestar/gitstore/internal/disk"
	"lodestar/gitstore/internal/odb"
	"lodestar/gitstore/internal/reffile"
	"lodestar/internal/gitcmd"
	"lodestar/internal/gitcmd/gitconfig"
	"lodestar/internal/gitcmd/gitfile"
)

// Hash is an object id in lower-case hex. The empty Hash means none.
type Hash string

func hashOf(id odb.ID) Hash { return Hash(id.String()) }

const treeCacheBytes = 8 << 20

// Store is an open repository. It is safe for concurrent use, and caches nothing that can go stale.
type Store struct {
	layout
	traits
	policy  disk.Policy
	files   reffile.Dir
	backend backend
	trees   *cache.Cache[odb.ID, tree]
	// queueWait bounds the wait for other writers of ours, and lockWait that for a lock file of git's.
	queueWait, lockWait time.Duration
}

// Open finds the repository that holds dir, as git would, or returns ErrNotRepository. It writes nothing.
//
// An empty dir means the current directory, and only then are GIT_DIR, GIT_COMMON_DIR and GIT_WORK_TREE honoured. A
// repository that belongs to another user is opened only if git's safe.directory allows it, and a bare one only if
// safe.bareRepository does.
func Open(dir string) (*Store, error) {
	found, err := discover(dir)
	if err != nil {
		return nil, err
	}
	return openLayout(found)
}

// OpenGitDir opens the repository whose git directory is dir, as git --git-dir would: without a search, and without
// the checks that guard one. It is for a directory that an open Store has named.
func OpenGitDir(dir string) (*Store, error) {
	found, ok, err := probe(dir, "")
	if err != nil {
		return nil, err
	}
	if !ok {
		return nil, fmt.Errorf("%w: %s", ErrNotRepository, dir)
	}
	return openLayout(found)
}

func openLayout(found layout) (*Store, error) {
	config, err := found.config()
	if err != nil {
		return nil, err
	}
	s := &Store{
		layout:    found.withWorkTree(config),
		trees:     cache.New[odb.ID, tree](treeCacheBytes),
		queueWait: 30 * time.Second,
		lockWait:  3 * time.Second,
	}
	s.traits, err = readTraits(config)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", s.commonDir, err)
	}
	s.policy.Sync = strings.TrimSpace(config.Value("core.fsync")) != "none"
	s.policy.Sharing, err = gitfile.ReadSharing(s.gitDir, config)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", s.commonDir, err)
	}
	s.files = reffile.Dir{Common: s.commonDir, Own: s.gitDir, Format: s.format}
	if s.needsGit || os.Getenv("LODESTAR_BACKEND") == "git" {
		s.backend = newGitBackend(s)
	} else {
		s.backend = newNativeBackend(s, odb.Open(s.objectDir(), s.format))
	}
	return s, nil
}

// Close releases the store's files and processes. Watches and locks end by their own means.
func (s *Store) Close() error { return s.backend.close() }

// CommonDir returns the absolute path of the git directory that all worktrees share.
func (s *Store) CommonDir() string { return s.commonDir }

// GitDir returns the absolute path of this worktree's own git directory.
func (s *Store) GitDir() string { return s.gitDir }

// WorkTree returns the absolute path of this worktree's root, or "" in a bare repository.
func (s *Store) WorkTree() string { return s.workTree }

// LocalDir returns the directory for local, disposable files. It may not exist yet. The store uses the names "locks",
// "staged", "packing" and "damaged" in it.
func (s *Store) LocalDir() string { return filepath.Join(s.commonDir, "lodestar") }

// Backend returns "native" or "git".
func (s *Store) Backend() string { return s.backend.name() }

// Config returns the present value of a key in git's configuration, from every scope that git reads it from. A key
// without a value reads as "true". While a file is unreadable, no key is set.
func (s *Store) Config(key string) (string, bool) {
	own, err := s.config()
	if err != nil {
		return "", false
	}
	if strings.EqualFold(key, "core.bare") || strings.EqualFold(key, "core.worktree") {
		return own.Get(key)
	}
	gitDir := s.gitDir
	if !exists(gitDir) { // this worktree has been removed
		gitDir = s.commonDir
	}
	value, ok, err := gitconfig.Lookup(gitDir, own, key)
	return value, ok && err == nil
}

// ConfigPath is Config for a path, in which a leading ~ or ~user stands for a home directory. If there is no such
// directory, the key counts as not set.
func (s *Store) ConfigPath(key string) (string, bool) {
	value, ok := s.Config(key)
	path, err := gitconfig.ExpandPath(value)
	return path, ok && err == nil
}

func (s *Store) objectDir() string { return filepath.Join(s.commonDir, "objects") }

// git returns a runner that sees objects as the native back end does, and syncs all that it writes.
func (s *Store) git(dir string) gitcmd.Git {
	// Left out of "committed" is the .idx, without which a pack is invisible.
	fsync := "core.fsync=committed,reference,pack-metadata"
	if !s.policy.Sync {
		fsync = "core.fsync=none"
	}
	return gitcmd.State(dir).WithEnv("GIT_NO_REPLACE_OBJECTS=1").WithConfig(fsync, "core.fsyncMethod=fsync")
}
