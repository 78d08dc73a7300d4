package landings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/ops"
	"lodestar/internal/randid"
	"lodestar/internal/state"
)

// A command on its way to a landing posts a notice of how far it has come. Status shows the notices, and a batch waits
// for tasks that are about to arrive. Nothing is decided by one, so a notice that is lost or stale costs only time.

const noticeSuffix = ".notice"

// LandingStage is how far a task has come in the queue.
type LandingStage string

// The stages, from the first.
const (
	// StageChecking is a task that is committed and judged by itself, and will then join the queue.
	StageChecking LandingStage = "checking"
	// StageWaiting is a task that waits for the next batch.
	StageWaiting LandingStage = "waiting"
	// StageLanding is a task in the batch that is being judged and landed.
	StageLanding LandingStage = "landing"
)

type notice struct {
	Stage LandingStage `json:"stage"`
	Tasks []string     `json:"tasks"`
	Since time.Time    `json:"since"`
	// PID tells whether the command still runs, in a way that needs no lock.
	PID int `json:"pid"`

	path string
}

// postNotice says that tasks are at a stage, until it is withdrawn or the process ends.
func postNotice(c *ops.Call, planID string, stage LandingStage, tasks ...string) *notice {
	dir := queueDir(c, planID)
	n := &notice{Stage: stage, Tasks: tasks, Since: time.Now(), PID: os.Getpid()}
	n.path = filepath.Join(dir, fmt.Sprintf("%020d-%s%s", n.Since.UnixNano(), randid.New(6), noticeSuffix))
	if gitfile.MkdirAll(dir, 0o777) == nil {
		_ = writeQueueFile(n.path, *n)
	}
	return n
}

// withdraw may be called again, and on nil.
func (n *notice) withdraw() {
	if n != nil {
		_ = os.Remove(n.path)
	}
}

// readNotices returns a plan's notices, oldest first: those whose process runs, and the others.
func readNotices(c *ops.Call, planID string) (live, stale []notice) {
	dir := queueDir(c, planID)
	entries, _ := os.ReadDir(dir) // there is none before the first landing
	for _, entry := range entries {
		n := notice{path: filepath.Join(dir, entry.Name())}
		switch {
		case !strings.HasSuffix(n.path, noticeSuffix) || readQueueFile(n.path, &n) != nil:
		case isRunning(n.PID):
			live = append(live, n)
		default:
			stale = append(stale, n)
		}
	}
	return live, stale
}

func removeStaleNotices(c *ops.Call, planID string) {
	_, stale := readNotices(c, planID)
	for _, n := range stale {
		n.withdraw()
	}
}

func isRunning(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// QueuedTask is a task that a command in this clone is landing, or is about to.
type QueuedTask struct {
	TaskID string       `json:"task_id"`
	Plan   string       `json:"plan"`
	Title  string       `json:"title"`
	Stage  LandingStage `json:"stage"`
	Since  time.Time    `json:"since"`
}

// Ref returns the task's full name.
func (t QueuedTask) Ref() string { return t.Plan + "/" + t.TaskID }

// LandingQueue lists a plan's queue from its head. It writes nothing and takes no lock.
func LandingQueue(c *ops.Call, p *state.Plan) (queue []QueuedTask) {
	notices, _ := readNotices(c, p.ID)
	for _, stage := range []LandingStage{StageLanding, StageWaiting, StageChecking} {
		for _, n := range notices {
			for _, id := range n.Tasks {
				node := p.Node(id)
				listed := slices.ContainsFunc(queue, func(t QueuedTask) bool { return t.TaskID == id })
				if n.Stage != stage || listed || node == nil || !node.Unlanded {
					continue
				}
				since := n.Since.UTC().Truncate(time.Second)
				queue = append(queue, QueuedTask{TaskID: id, Plan: p.ID, Title: node.Title, Stage: stage, Since: since})
			}
		}
	}
	return queue
}
