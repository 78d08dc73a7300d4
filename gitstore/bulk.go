package gitstore

import (
	"lodestar/gitstore/internal/cache"
	"lodestar/gitstore/internal/odb"
)

// Bulk returns another Store on the same repository, for reading thousands of objects. It keeps up to 16 MB of each
// pack and of each index in memory, and is slower than s for a few reads. The caller closes it.
func (s *Store) Bulk() *Store {
	bulk := *s
	bulk.trees = cache.New[odb.ID, tree](treeCacheBytes)
	if _, native := s.backend.(*nativeBackend); native {
		bulk.backend = newNativeBackend(&bulk, odb.OpenBulk(s.objectDir(), s.format))
	} else {
		bulk.backend = newGitBackend(&bulk)
	}
	return &bulk
}
