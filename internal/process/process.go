// Package process starts programs in the ways that differ between systems. Start sees to it that neither a program nor
// its descendants outlive their use, also when this process is killed. Detach and Become are for those that should.
package process

import "sync"

// Group is a program with every process that it starts.
type Group struct {
	terminate func()
	kill      func()
	once      sync.Once
}

// Terminate asks the processes to end.
func (g *Group) Terminate() { g.terminate() }

// Kill ends the processes, and has to be called in the end. Calling it again is harmless.
func (g *Group) Kill() { g.once.Do(g.kill) }
