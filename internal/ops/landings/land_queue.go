package landings

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/ops"
)

// A landing that has to wait for LockMoves leaves a request, which the holder of the lock may answer. The queue only
// saves time: where one of its files cannot be read or written, the landing takes the lock in its turn and finds out
// from the state what is left to do.

// The endings of a queued landing's files. Its process holds the lock file for as long as it waits.
const (
	requestSuffix = ".request"
	answerSuffix  = ".answer"
	lockSuffix    = ".lock"
)

// answerPoll is how often a landing that waits looks for its answer.
const answerPoll = 10 * time.Millisecond

// queuedLanding is a request in the queue.
type queuedLanding struct {
	landingRequest
	// path lacks the ending. Paths sort in the order of arrival.
	path string
}

func queueDir(c *ops.Call, planID string) string {
	return filepath.Join(c.State.Git.LocalDir(), "landings", planID)
}

// turn is how a wait ended. Unless the task has landed, the caller holds LockMoves until it calls end.
type turn struct {
	landingAnswer
	end func()
}

// waitForTurn waits until it has LockMoves, or until the holder of that lock has landed the task.
func waitForTurn(c *ops.Call, w *Work) (turn, error) {
	unlock, free, err := c.Workspace().TryLockMoves(w.plan.ID)
	if free || err != nil {
		w.arrive()
		return turn{end: unlock}, err
	}
	var queued *queuedLanding
	if !w.plan.IsBacklog() { // its tasks have targets of their own, and each is a merge
		var leave func()
		queued, leave, err = enqueue(c, w)
		if err == nil {
			defer leave()
		}
	}
	defer postNotice(c, w.plan.ID, StageWaiting, w.task.ID).withdraw()
	w.arrive() // only now, or a batch that waits for this task would find neither its notice nor its request
	if queued == nil {
		unlock, err = lockMovesFor(c, w)
		return turn{end: unlock}, err
	}
	return queued.wait(c, w)
}

// enqueue leaves a request until leave is called, or the process ends.
func enqueue(c *ops.Call, w *Work) (_ *queuedLanding, leave func(), err error) {
	dir := queueDir(c, w.plan.ID)
	if err := gitfile.MkdirAll(dir, 0o777); err != nil {
		return nil, nil, err
	}
	name := fmt.Sprintf("%020d-%s", time.Now().UnixNano(), w.landingID)
	q := &queuedLanding{landingRequest: newLandingRequest(c, w), path: filepath.Join(dir, name)}
	lock := gitfile.NewLock(q.path + lockSuffix)
	if err := lock.Lock(); err != nil {
		return nil, nil, err
	}
	leave = func() {
		_ = lock.Unlock() // the lock ends with the process anyway
		q.remove()
	}
	if err := writeQueueFile(q.path+requestSuffix, q.landingRequest); err != nil {
		leave()
		return nil, nil, err
	}
	return q, leave, nil
}

// wait is waitForTurn for a landing in the queue. Once it has landed it does not wait for the lock, which by then the
// next batch may hold.
func (q *queuedLanding) wait(c *ops.Call, w *Work) (turn, error) {
	ctx, cancel := context.WithCancel(c.Ctx)
	defer cancel()
	go func() {
		for ctx.Err() == nil && !q.readAnswer().Landed {
			time.Sleep(answerPoll)
		}
		cancel()
	}()
	_, stop := c.KeepAlive(w.Ref, w.task.Progress.Lease)
	unlock, err := c.Workspace().LockMoves(ctx, w.plan.ID)
	_ = stop() // the fence that follows reports a lease that was lost
	answer := q.readAnswer()
	for _, warning := range answer.Warnings {
		c.Warn("%s", warning)
	}
	if err != nil && answer.Landed {
		return turn{landingAnswer: answer, end: func() {}}, nil
	}
	return turn{landingAnswer: answer, end: unlock}, err
}

// waitingLandings returns the unanswered requests that are not in seen, and adds them to it. It removes those whose
// process has ended.
func waitingLandings(c *ops.Call, planID string, seen map[string]bool) (waiting []*queuedLanding) {
	dir := queueDir(c, planID)
	entries, _ := os.ReadDir(dir) // there is none until a landing has had to wait
	for _, entry := range entries {
		name, isRequest := strings.CutSuffix(entry.Name(), requestSuffix)
		if !isRequest || seen[name] {
			continue
		}
		q := &queuedLanding{path: filepath.Join(dir, name)}
		if !q.isLive() {
			q.remove()
			continue
		}
		answer := q.readAnswer()
		if !answer.Landed && !answer.Alone && readQueueFile(q.path+requestSuffix, &q.landingRequest) == nil {
			seen[name] = true
			waiting = append(waiting, q)
		}
	}
	return waiting
}

// isLive reports whether the process that left the request still waits.
func (q *queuedLanding) isLive() bool {
	lock := flock.New(q.path+lockSuffix, flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if free {
		_ = lock.Unlock() // it was taken only to look
	}
	return !free && !errors.Is(err, fs.ErrNotExist)
}

func (q *queuedLanding) answer(answer landingAnswer) {
	if q.isLive() {
		_ = writeQueueFile(q.path+answerSuffix, answer)
	}
}

// readAnswer returns the empty answer until a whole one is there.
func (q *queuedLanding) readAnswer() (answer landingAnswer) {
	if readQueueFile(q.path+answerSuffix, &answer) != nil {
		return landingAnswer{}
	}
	return answer
}

func (q *queuedLanding) remove() {
	for _, suffix := range []string{lockSuffix, answerSuffix, requestSuffix} {
		_ = os.Remove(q.path + suffix)
	}
}

func writeQueueFile[T landingRequest | landingAnswer | notice](path string, content T) error {
	data, err := json.Marshal(content)
	if err != nil {
		return err
	}
	return gitfile.WriteFile(path, data, 0o666)
}

// readQueueFile fails on a file that is still being written, since a part of a JSON object is not JSON.
func readQueueFile[T landingRequest | landingAnswer | notice](path string, content *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, content)
}
