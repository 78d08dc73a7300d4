package worktree

import (
	"errors"
	"sync"
)

// together runs scans of a checkout at once, and waits for all of them. None may depend on what another does.
func together(scans ...func() error) error {
	failures := make([]error, len(scans))
	var group sync.WaitGroup
	for i, scan := range scans {
		group.Go(func() { failures[i] = scan() })
	}
	group.Wait()
	return errors.Join(failures...)
}
