package gittest

import (
	"os"
	"path/filepath"
	"strconv"
)

// isolateCache keeps the claims on ports out of the user's cache directory. All tests share the replacement, so that
// they keep off each other's ports. Go's build cache stays where it is.
func isolateCache() {
	if cache, err := os.UserCacheDir(); err == nil && os.Getenv("GOCACHE") == "" {
		_ = os.Setenv("GOCACHE", filepath.Join(cache, "go-build"))
	}
	_ = os.Setenv("XDG_CACHE_HOME", filepath.Join(os.TempDir(), "lodestar-test-cache-"+strconv.Itoa(os.Getuid())))
}
