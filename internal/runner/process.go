package runner

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"lodestar/internal/agentcmd"
	"lodestar/internal/ops"
	"lodestar/internal/process"
	"lodestar/internal/secret"
)

const (
	// shutdownGrace is how long a worker may take to exit once it has been asked to.
	shutdownGrace = 5 * time.Second
	// finalReport is how long a worker that has just reported the end of the budget is given: hosts report costs last.
	finalReport = time.Second
	// lastWords is how long a worker may go on once it has marked its task done or asked a question.
	lastWords = 10 * time.Second
)

var (
	errSilent   = errors.New("silent")
	errTimedOut = errors.New("timed out")
	errLingered = errors.New("lingered")
)

// exit is how a worker's process ended.
type exit struct {
	agentcmd.Ending
	state *os.ProcessState
	// stopped is why the supervisor ended it, if it did.
	stopped error
	// tail is the end of what it printed.
	tail string
	// session names its conversation, and refused lists what its host did not let it do.
	session string
	refused []string
	spent   ops.Spending
}

// lastMessage returns the worker's answer, or without one the end of what it printed.
func (e exit) lastMessage() string {
	return lastBytes(cmp.Or(strings.TrimSpace(e.Answer), e.tail), longestText)
}

// lastBytes returns at most the last n bytes of a text, as valid UTF-8.
func lastBytes(text string, n int) string {
	return strings.ToValidUTF8(text[max(0, len(text)-n):], "")
}

// withRole adds the role of the stage that is being answered, if there is one.
func (j *job) withRole(text string) string {
	if j.role == "" {
		return text
	}
	return text + " as " + j.role
}

// launch runs one process to its end. Nothing that the process started lives on.
func (j *job) launch(ctx context.Context, w worker, prompt string) (exit, error) {
	var e exit
	if err := context.Cause(j.ctx); err != nil {
		return e, err
	}
	scratch := filepath.Join(j.team.Dir, cmp.Or(j.task, "_plan"))
	cmd, err := j.command(w, prompt, scratch)
	if err != nil {
		return e, refusal(ops.LaunchFailed, "cannot prepare %s: %v", w.Name(), err)
	}
	defer func() { _ = cmd.Stdin.(*os.File).Close() }()
	out, err := j.follow(cmd, w.NewReader(), scratch)
	if err != nil {
		return e, refusal(ops.LaunchFailed, "cannot start %s: %v", w.Name(), err)
	}
	group, err := process.Start(cmd, false)
	if err != nil {
		out.close()
		return e, refusal(ops.LaunchFailed, "cannot start %s: %v", w.Name(), err)
	}
	verb := "started "
	if j.resume != "" {
		verb = "resumed "
	}
	j.announce(Event{Kind: Started, PID: cmd.Process.Pid, Log: out.log.Name(), Text: j.withRole(verb + w.Name())})
	out.begin()
	began := time.Now()
	e.stopped = j.watch(ctx, cmd, group, out)
	j.worked += time.Since(began)
	group.Kill()
	out.close()
	out.readMeter()
	e.state = cmd.ProcessState
	e.tail = out.all.String()
	e.session = out.session
	e.refused = out.refused
	e.spent = out.spent
	e.Ending = out.reader.End(e.state.ExitCode(), out.stderr.String())
	e.Answer = secret.Mask(e.Answer)
	j.announce(Event{Kind: Exited, PID: cmd.Process.Pid, Usage: out.spent, Text: e.state.String()})
	j.account(ctx, w, out, e.succeeded())
	return e, nil
}

// succeeded reports whether the exit status counts as a success.
func (e exit) succeeded() bool { return e.state.Success() || e.Recovered }

// watch waits for a worker to exit, and ends it if there is a reason to, which it returns.
func (j *job) watch(ctx context.Context, cmd *exec.Cmd, group *process.Group, out *output) (stopped error) {
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the process state says how it ended
		close(exited)
	}()
	within := func(d time.Duration) bool {
		select {
		case <-exited:
			return true
		case <-time.After(d):
			return false
		}
	}
	limit := after(j.timeout, j.timeout-j.worked)
	silence := after(j.silence, j.silence)
	doing := j.withRole("working on " + cmp.Or(j.task, j.plan))
	j.setDoing(ctx, doing)
	refresh := time.Tick(time.Second / 2)
	var lingering <-chan time.Time
	var nextStore time.Time
	for stopped == nil {
		select {
		case <-exited:
			return nil
		case <-j.ctx.Done():
			stopped = context.Cause(j.ctx)
			if ops.HasCode(stopped, ops.OverBudget) && within(finalReport) {
				return nil
			}
		case <-limit:
			stopped = errTimedOut
		case <-silence:
			if quiet := out.quietFor(); quiet >= j.silence {
				stopped = errSilent
			} else {
				silence = time.After(j.silence - quiet)
			}
		case <-lingering:
			j.say(Warning, "the worker went on after reporting on its task, and is ended")
			stopped = errLingered
		case <-refresh:
			out.readMeter()
			if lingering == nil && j.hasReported() {
				lingering = time.After(lastWords)
			}
			if time.Now().After(nextStore) && j.storeSpending(ctx, out) {
				nextStore = time.Now().Add(spendingInterval)
			}
			if now := out.doing(); now != doing && now != "" {
				doing = now
				j.setDoing(ctx, doing)
				j.say(Doing, "%s", doing)
			}
		}
	}
	group.Terminate()
	if !within(shutdownGrace) {
		group.Kill()
		_ = cmd.Process.Kill() // it may have left its group
		<-exited
	}
	return stopped
}

// after returns a channel that receives after d, unless the limit is 0, which means none.
func after(limit, d time.Duration) <-chan time.Time {
	if limit == 0 {
		return nil
	}
	return time.After(d)
}
