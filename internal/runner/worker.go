package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lodestar/internal/agentcmd"
	"lodestar/internal/gitcmd"
	"lodestar/internal/gitcmd/gitfile"
	"lodestar/internal/ops"
	"lodestar/internal/process"
	"lodestar/internal/shell"
)

const (
	// shutdownGrace is how long a worker may take to exit once it has been asked to.
	shutdownGrace = 5 * time.Second
	// finalReport is how long a worker that has just reported the end of the budget is given: hosts report costs last.
	finalReport      = time.Second
	longestLimitWait = 30 * time.Minute
)

var (
	errSilent   = errors.New("silent")
	errTimedOut = errors.New("timed out")
)

// exit is how a worker's process ended.
type exit struct {
	agentcmd.Ending
	state *os.ProcessState
	// stopped is why the supervisor ended it, if it did.
	stopped error
	// tail is the end of what it printed.
	tail string
}

// lastWords returns the worker's answer, or without one the end of what it printed.
func (e exit) lastWords() string {
	text := cmp.Or(strings.TrimSpace(e.Answer), e.tail)
	return strings.ToValidUTF8(text[max(0, len(text)-longestText):], "")
}

// employ runs a worker until it has said its piece, which it returns, or has failed, which it counts. Usage limits are
// waited out. An error ends the job.
func (j *job) employ(ctx context.Context, prompt string) (answer string, ok bool, err error) {
	defer j.keepLease(ctx)()
	if j.feedback != "" {
		prompt += "\nWHY THE LAST ATTEMPT FAILED\n" + strings.TrimSpace(j.feedback) + "\n"
	}
	w := j.workerFor(slices.Concat(j.specialistsFor(), []string{j.role})...)
	if err := j.join(ctx, j.agent.Name, w); err != nil {
		return "", false, err
	}
	for wait := j.limitWait; ; wait = min(2*wait, longestLimitWait) {
		e, err := j.launch(ctx, w, prompt)
		if err != nil || !e.Limited || e.stopped != nil {
			j.lastWords = e.lastWords()
			ok, err = j.judgeExit(ctx, e, err)
			return e.Answer, ok, err
		}
		until := time.Now().Add(wait)
		if e.ResetAt.After(time.Now()) {
			until = e.ResetAt
		}
		j.say(Limited, "%s met a usage limit; waiting until %s", w.Name(), until.Format(time.TimeOnly))
		j.setDoing(ctx, "waiting for a usage limit to end")
		if err := pause(j.ctx, time.Until(until)); err != nil {
			return "", false, err
		}
	}
}

// specialistsFor returns the task's specialists, unless the stage's role has a worker of its own.
func (j *job) specialistsFor() []string {
	if _, own := j.workers[strings.ToLower(j.role)]; own && j.role != "" {
		return nil
	}
	return j.specialists
}

// judgeExit reports whether a worker thinks that it has finished.
func (j *job) judgeExit(ctx context.Context, e exit, err error) (bool, error) {
	var problem string
	switch {
	case err != nil:
		return false, err
	case errors.Is(e.stopped, errTimedOut):
		j.save(ctx, "the time limit was reached")
		return false, &heldError{fmt.Sprintf("its workers ran for more than the time limit of %s", j.timeout)}
	case errors.Is(e.stopped, errSilent):
		problem = fmt.Sprintf("the worker printed nothing for %s", j.silence)
	case e.stopped != nil:
		return false, e.stopped
	case e.Unusable:
		return false, refusal(ops.LaunchFailed, "the worker cannot work: %s", e.Failure)
	case e.Failure != "":
		problem, _, _ = strings.Cut("the worker failed: "+e.Failure, "\n")
	case !e.state.Success():
		problem = "the worker ended with " + e.state.String()
	default:
		j.feedback = ""
		return true, nil
	}
	// A worker that finishes its task itself fails with it when a hook refuses the commit's message.
	finished, err := j.finishedEarlier(ctx)
	if finished || err != nil {
		return finished, err
	}
	j.save(ctx, problem)
	// The new worker still has to put right what the one that failed was told.
	told, _, _ := strings.Cut(j.feedback, "\n\nThen the worker ")
	feedback := strings.TrimSpace(problem + ", after printing:\n" + shell.LastLines(e.tail, 20))
	if told != "" && !strings.HasPrefix(told, "the worker ") {
		feedback = told + "\n\nThen " + feedback
	}
	return false, j.fail(problem, feedback)
}

// launch runs one process to its end. Nothing that the process started lives on.
func (j *job) launch(ctx context.Context, w worker, prompt string) (e exit, err error) {
	if err := context.Cause(j.ctx); err != nil {
		return e, err
	}
	scratch := filepath.Join(j.team.Dir, cmp.Or(j.task, "_plan"))
	cmd, err := j.command(w, prompt, scratch)
	if err != nil {
		return e, refusal(ops.LaunchFailed, "cannot prepare %s: %v", w.Name(), err)
	}
	defer func() { _ = cmd.Stdin.(*os.File).Close() }()
	out, err := j.follow(cmd, w.NewReader(), filepath.Join(scratch, "output.log"))
	if err != nil {
		return e, refusal(ops.LaunchFailed, "cannot start %s: %v", w.Name(), err)
	}
	group, err := process.Start(cmd, false)
	if err != nil {
		out.close()
		return e, refusal(ops.LaunchFailed, "cannot start %s: %v", w.Name(), err)
	}
	j.announce(Event{Kind: Started, PID: cmd.Process.Pid, Log: out.log.Name(), Text: strings.TrimSuffix("started "+w.Name()+" as "+j.role, " as ")})
	out.begin()
	began := time.Now()
	e.stopped = j.watch(ctx, cmd, group, out)
	j.worked += time.Since(began)
	group.Kill()
	out.close()
	e.state, e.tail, e.Ending = cmd.ProcessState, out.all.String(), out.reader.End(cmd.ProcessState.ExitCode(), out.stderr.String())
	j.announce(Event{Kind: Exited, PID: cmd.Process.Pid, Usage: out.spent, Text: e.state.String()})
	j.account(ctx, w, out.spent, e.state.Success())
	return e, nil
}

// command prepares a worker's process. Its standard input is a file, which needs nobody to feed it.
func (j *job) command(w worker, prompt, scratch string) (*exec.Cmd, error) {
	if err := gitfile.MkdirAll(scratch, 0o700); err != nil {
		return nil, err
	}
	identity := []string{"LODESTAR_AGENT=" + j.agent.AgentID, "LODESTAR_PLAN=" + j.plan, "LODESTAR_TASK=", "LODESTAR_LEASE=" + j.lease().LeaseID}
	if j.task != "" {
		identity[2] += j.ref()
	}
	launch, err := w.Launch(agentcmd.Job{
		Dir: j.dir, Prompt: prompt, Env: identity, Lodestar: j.program, Scratch: scratch, Shared: j.team.Dir,
		Stage: j.stage, Checks: j.team.Checks, BudgetUSD: j.dollarsLeft(), Args: w.args,
	})
	input := filepath.Join(scratch, "input.txt")
	if err == nil {
		err = gitfile.WriteFile(input, []byte(launch.Stdin), 0o600)
	}
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(launch.Argv[0], launch.Argv[1:]...)
	// The brief's commands have to work where this program is not installed.
	path := "PATH=" + os.Getenv("PATH") + string(filepath.ListSeparator) + filepath.Dir(j.program)
	situation := []string{path, "PWD=" + j.dir, "LODESTAR_STAGE=" + j.stage, "LODESTAR_ROLE=" + j.role, fmt.Sprint("LODESTAR_ATTEMPT=", j.failures+1)}
	cmd.Dir, cmd.Env = j.dir, slices.Concat(gitcmd.Environ(), identity, situation, launch.Env)
	cmd.Stdin, err = os.Open(input)
	return cmd, err
}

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
	limit, silence := after(j.timeout, j.timeout-j.worked), after(j.silence, j.silence)
	doing := strings.TrimSuffix("working on "+cmp.Or(j.task, j.plan)+" as "+j.role, " as ")
	j.setDoing(ctx, doing)
	for refresh := time.Tick(time.Second / 2); stopped == nil; {
		select {
		case <-exited:
			return nil
		case <-j.ctx.Done():
			stopped = context.Cause(j.ctx)
			if is(stopped, ops.OverBudget) && within(finalReport) {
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
		case <-refresh:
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
