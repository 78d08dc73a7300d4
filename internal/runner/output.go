package runner

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"lodestar/internal/agentcmd"
	"lodestar/internal/ops"
	"lodestar/internal/runlog"
	"lodestar/internal/secret"
	"lodestar/internal/shell"
	"lodestar/internal/term"
)

const (
	// longestLine bounds a line that is read, longestText what an event quotes of it, and widestDoing an activity.
	longestLine = 16 << 20
	longestText = 4000
	widestDoing = 160
	// drainTime is how long a process that escaped being killed may keep a worker's output open.
	drainTime = 2 * time.Second
	// fullestPipe is the most that ended processes can have left unread.
	fullestPipe = 2 << 20
)

// output turns what one process prints into a log file, events, and its present activity.
type output struct {
	job *job
	log *runlog.Log
	// ours and theirs are the two ends of the pipes for standard output and error.
	ours, theirs [2]*os.File
	readers      sync.WaitGroup
	// passing counts the lines that wait for the front end, and received the bytes read.
	passing, received atomic.Int64

	sync.Mutex
	reader      agentcmd.Reader
	all, stderr shell.Tail
	spent       ops.Spending
	activity    string
	lastOutput  time.Time
	// unstored is the part of spent that the plan's state lacks.
	unstored ops.Spending
	session  string
	refused  []string
	// waits is set while the worker waits for a person.
	waits bool
}

// follow connects cmd's output to the log in a directory, which is added to.
func (j *job) follow(cmd *exec.Cmd, reader agentcmd.Reader, logDir string) (*output, error) {
	o := &output{job: j, reader: reader, lastOutput: time.Now()}
	if err := o.open(logDir); err != nil {
		o.close()
		return nil, err
	}
	cmd.Stdout = o.theirs[0]
	cmd.Stderr = o.theirs[1]
	return o, nil
}

// open opens the log and the pipes, and writes the log's heading.
func (o *output) open(logDir string) (err error) {
	o.log, err = runlog.Open(logDir)
	if err != nil {
		return err
	}
	for i := range o.ours {
		o.ours[i], o.theirs[i], err = os.Pipe()
		if err != nil {
			return err
		}
	}
	who := strings.TrimSpace(o.job.agent.Name + " " + o.job.stage)
	_, err = fmt.Fprintf(o.log, "--- %s %s\n", time.Now().Format(time.RFC3339), who)
	return err
}

// begin starts reading, once the process has started.
func (o *output) begin() {
	for i, pipe := range o.ours {
		_ = o.theirs[i].Close()
		o.readers.Go(func() { o.read(pipe, i == 1) })
	}
}

// Write notes output as it arrives, so that a progress bar without line ends counts as a sign of life.
func (o *output) Write(data []byte) (int, error) {
	o.Lock()
	defer o.Unlock()
	o.lastOutput = time.Now()
	o.received.Add(int64(len(data)))
	return len(data), nil
}

// logWriter hides a log's errors, since a full disk must not stall the worker.
type logWriter struct{ log *runlog.Log }

func (w logWriter) Write(data []byte) (int, error) {
	_, _ = w.log.Write(data)
	return len(data), nil
}

// read masks credentials first of all, so that neither the log nor anything made of the output has one.
func (o *output) read(pipe io.Reader, stderr bool) {
	masked := secret.NewReader(io.TeeReader(pipe, o))
	lines := bufio.NewReader(io.TeeReader(masked, logWriter{o.log}))
	var line []byte
	for {
		part, err := lines.ReadSlice('\n')
		line = append(line, part...)
		if errors.Is(err, bufio.ErrBufferFull) && len(line) < longestLine {
			continue
		}
		if len(line) > 0 {
			o.line(bytes.TrimRight(line, "\r\n"), stderr)
		}
		line = line[:0]
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

func (o *output) line(line []byte, stderr bool) {
	o.passing.Add(1)
	defer o.passing.Add(-1)
	o.Lock()
	report := agentcmd.Report{Text: string(line)}
	if stderr {
		_, _ = fmt.Fprintf(&o.stderr, "%s\n", line)
	} else {
		report = o.reader.Line(line)
		// A host that streams its words may have put a credential together from several lines.
		report.Text, report.Doing = secret.Mask(report.Text), secret.Mask(report.Doing)
		o.waits = report.Waits
	}
	if report.Text != "" {
		_, _ = fmt.Fprintln(&o.all, report.Text)
	}
	if doing := strings.Join(strings.Fields(term.Clean(clip(report.Doing))), " "); doing != "" {
		o.activity = term.Truncate(doing, widestDoing)
	}
	o.spent.Add(ops.Spending(report.Usage))
	o.unstored.Add(ops.Spending(report.Usage))
	o.session = cmp.Or(report.Session, o.session)
	refused := o.noteRefused(report.Refused)
	o.Unlock()
	for _, what := range refused {
		o.job.say(Output, "refused: %s", what)
	}
	if report.Usage != (agentcmd.Usage{}) {
		o.job.checkBudget(o.job.cost.add(ops.Spending(report.Usage)))
	}
	if report.Waits {
		o.job.say(Waiting, "%s", clip(report.Text))
	} else if strings.TrimSpace(report.Text) != "" {
		o.job.say(Output, "%s", clip(report.Text))
	}
}

// noteRefused records what the host refused, and returns what is new of it, each as one short line.
func (o *output) noteRefused(refused []string) []string {
	known := len(o.refused)
	for _, what := range refused {
		what = term.Truncate(term.Line(clip(what)), widestDoing)
		if !slices.Contains(o.refused, what) {
			o.refused = append(o.refused, what)
		}
	}
	return o.refused[known:]
}

func (o *output) takeUnstored() ops.Spending {
	o.Lock()
	defer o.Unlock()
	taken := o.unstored
	o.unstored = ops.Spending{}
	return taken
}

func (o *output) putBackUnstored(spent ops.Spending) {
	o.Lock()
	defer o.Unlock()
	o.unstored.Add(spent)
}

func clip(text string) string {
	if len(text) > longestText {
		text = text[:longestText] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

func (o *output) doing() string {
	o.Lock()
	defer o.Unlock()
	return o.activity
}

func (o *output) quietFor() time.Duration {
	o.Lock()
	defer o.Unlock()
	if o.passing.Load() > 0 || o.waits {
		// The worker is not to blame for a front end that stalls, or for a person who is away.
		o.lastOutput = time.Now()
	}
	return time.Since(o.lastOutput)
}

// close reads what is left, once the processes have ended. The fields can then be read without the lock.
func (o *output) close() {
	closeAll := func(files ...io.Closer) {
		for _, file := range files {
			_ = file.Close() // it may be nil, or closed already
		}
	}
	closeAll(o.theirs[0], o.theirs[1])
	defer closeAll(o.ours[0], o.ours[1], o.log)
	drained := make(chan struct{})
	most := o.received.Load() + fullestPipe
	go func() {
		o.readers.Wait()
		close(drained)
	}()
	for {
		select {
		case <-drained:
			for _, what := range o.refused { // only now, so that no line of the worker's is split
				_, _ = fmt.Fprintln(o.log, "refused:", what)
			}
			return
		case <-time.After(drainTime):
			// A slow front end must not cost the end of the worker's answer.
			if o.passing.Load() == 0 || o.received.Load() > most {
				closeAll(o.ours[0], o.ours[1])
			}
		}
	}
}
