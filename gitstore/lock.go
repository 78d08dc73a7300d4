package gitstore

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// Lock takes the lock of this name, which excludes other processes and goroutines and which the kernel frees if the
// process dies. It is not reentrant. Lock(ctx, ref) is the queue that Update takes for ref.
//
// It waits until ctx ends. If that was by a deadline, the error is also a *BusyError. Calling unlock twice is harmless.
func (s *Store) Lock(ctx context.Context, name string) (unlock func(), err error) {
	return s.lock(ctx, s.lockPath(name), 0)
}

// TryLock is Lock without waiting: ok is false if the lock is held.
func (s *Store) TryLock(name string) (unlock func(), ok bool, err error) {
	file, ok, err := s.tryLock(s.lockPath(name))
	if !ok {
		return nil, false, err
	}
	return release(file), true, nil
}

// lockPath returns the file of a lock. It is never removed: two processes could otherwise lock two files of one name.
func (s *Store) lockPath(name string) string {
	return filepath.Join(s.LocalDir(), "locks", fileName(name))
}

func (s *Store) tryLock(path string) (file *flock.Flock, ok bool, err error) {
	file = flock.New(path, flock.SetPermissions(0o666))
	err = s.policy.Begin().InDir(filepath.Dir(path), func() (err error) {
		ok, err = file.TryLock()
		return err
	})
	if ok {
		_ = s.policy.Sharing.Apply(path) // refused on another user's file, which that user has shared
	}
	return file, ok, writeError("take lock", err)
}

// lock waits in the kernel, for no longer than limit unless that is zero.
func (s *Store) lock(ctx context.Context, path string, limit time.Duration) (unlock func(), _ error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	file, ok, err := s.tryLock(path)
	if err != nil {
		return nil, err
	}
	if ok {
		return release(file), nil
	}
	// The system call cannot be interrupted. If we give up, its goroutine stays to release the lock on getting it.
	result, abandoned := make(chan error), make(chan struct{})
	defer close(abandoned)
	go func() {
		select {
		case result <- file.Lock():
		case <-abandoned:
			release(file)()
		}
	}()
	var expired <-chan time.Time
	if limit > 0 {
		expired = time.After(limit)
	}
	select {
	case err := <-result:
		if err != nil {
			return nil, writeError("take lock", err)
		}
		return release(file), nil
	case <-expired:
		return nil, &BusyError{Path: path}
	case <-ctx.Done():
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return nil, fmt.Errorf("%w: %w", &BusyError{Path: path}, context.Cause(ctx))
		}
		return nil, context.Cause(ctx)
	}
}

func release(file *flock.Flock) func() {
	return sync.OnceFunc(func() { _ = file.Unlock() }) // fails only on a bad descriptor
}

// fileName turns any name into one that every file system takes: its end, for people, and a hash that tells apart the
// names that then look alike.
func fileName(name string) string {
	const maxReadable = 64
	readable := []byte(name[max(0, len(name)-maxReadable):])
	for i, c := range readable {
		if (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') {
			readable[i] = '-'
		}
	}
	h := fnv.New64a()
	h.Write([]byte(name))
	return string(readable) + "-" + strconv.FormatUint(h.Sum64(), 36)
}
