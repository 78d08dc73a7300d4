// Package process starts programs in the ways that differ between systems. Start sees to it that neither a program nor
// its descendants outlive their use, also when this process is killed. Detach and Become are for those that should.
package process

import (
	"slices"
	"strings"
	"sync"
)

// markPrefix begins the variable by which a group finds the descendants that left it.
const markPrefix = "LODESTAR_GROUP_"

// Unmarked returns an environment for a process that has to outlive the groups that this one is in.
func Unmarked(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return strings.HasPrefix(pair, markPrefix) })
}

// Group is a program with every process that it starts.
type Group struct {
	terminate func()
	kill      func()
	release   func() (id int)
	once      sync.Once
}

// Terminate asks the processes to end.
func (g *Group) Terminate() { g.terminate() }

// Kill ends the processes, and has to be called in the end. Calling it again is harmless.
func (g *Group) Kill() { g.once.Do(g.kill) }

// Release lets the processes live on, also after this one, and returns the group's id where the system has such. Kill
// does nothing from then on.
func (g *Group) Release() (id int) {
	g.once.Do(func() { id = g.release() })
	return id
}

// Remains is a group that was released, as any later process can find it.
type Remains struct {
	Group int `json:"group"`
	// Mark is a NAME=value pair that only its processes have in their environment.
	Mark string `json:"mark"`
}
