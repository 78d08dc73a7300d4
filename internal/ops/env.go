package ops

import (
	"context"
	"io"
	"time"

	"lodestar/gitstore"
)

// Env is what a front end knows about its caller.
type Env struct {
	// Dir is the directory to act in; empty means the current one.
	Dir string
	// Agent names the acting agent, and Lease the lease to use where a request names none.
	Agent, Lease string
	// Elsewhere says that Dir is not where the agent works, as with a server that many agents share.
	Elsewhere bool
	// KeepDir, if set, is a directory whose worktree has to outlast a landing or merge, since a shell is in it.
	KeepDir string
	// Served says that the call came through a server, and so not from a person.
	Served bool
	// Supervised says that a supervisor finishes the work, so that instructions leave that out.
	Supervised bool
	// Stdin is read for the file name "-". If it is nil, that name is refused.
	Stdin io.Reader
	// Git is an open repository to use instead of the one at Dir.
	Git *gitstore.Store
	// Clock, if set, tells the time in place of the system. Waiting still takes real time.
	Clock func() time.Time
	// LongestWait, if set, cuts waits short.
	LongestWait time.Duration
	// Emit, if set, receives the results of an operation that goes on, each a pointer to that operation's result type.
	Emit func(result any)
	// Edit, if set, lets a person edit a file.
	Edit func(ctx context.Context, path string) error
	// Confirm, if set, shows a person a list and asks a question about it.
	Confirm func(question string, lines []string) bool
	// Upkeep, if set, starts gc when there are objects to pack or files to delete. It must not wait for that.
	Upkeep func(gitDir string)
	// Notify, if set, is called after an operation that wrote state. It must not wait for the notifier.
	Notify func(*gitstore.Store)
}
