package report

import (
	"context"
	"fmt"
	"io"
	"time"

	"lodestar/gitstore"
	"lodestar/internal/notify"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/plan"
)

// NoticeKind says what a notice is about.
type NoticeKind string

// The kinds.
const (
	NoticeWaiting  NoticeKind = "waiting"
	NoticeRunEnded NoticeKind = "run_ended"
)

// Notice is the event that the notifier reads.
type Notice struct {
	Event NoticeKind `json:"event"`
	At    time.Time  `json:"at"`
	// Text says it for a person, in one line.
	Text string `json:"text"`
	// Repository is the name of the main checkout's directory, and Dir its path.
	Repository string `json:"repository"`
	Dir        string `json:"dir"`
	Plan       string `json:"plan"`
	// Need is what waits, and Outcome how a run ended.
	*ops.Need
	Outcome string `json:"outcome,omitempty"`
}

// RunEnd is how a run ended, which it tells its sender.
type RunEnd struct {
	Plan, Outcome, Text string
}

// SendNotices is the whole job of a sender, which starts in the git directory. It returns the exit status.
func SendNotices(input io.Reader) int {
	run := notify.LastMessage[RunEnd](input)
	git, err := gitstore.OpenGitDir(".")
	if err != nil {
		return 1 // the repository is gone, and the log with it
	}
	defer func() { _ = git.Close() }() // only read
	c := ops.NewCall(context.Background(), ops.Env{Git: git, Elsewhere: true}, "notify")
	if err := c.OpenRepository(); err != nil {
		notify.Log(git, err)
		return 1
	}
	notices, err := newNotices(c)
	if ops.HasCode(err, ops.NotInitialized) {
		return 0
	}
	notify.Log(git, err)
	if run.Outcome != "" {
		ended := notice(c, NoticeRunEnded, run.Plan, run.Text)
		ended.Outcome = run.Outcome
		notices = append(notices, ended)
	}
	notify.Send(c.Ctx, git, c.Workspace().MainDir(), notify.Timeout, notices)
	return 0
}

// newNotices returns a notice for each need that nobody was told of, and records them as told.
func newNotices(c *ops.Call) (notices []Notice, err error) {
	if _, err := c.Open(); err != nil {
		return nil, err
	}
	err = notify.Compare(c.Ctx, c.State.Git, func(before notify.Told) (notify.Told, error) {
		s := &needScan{Call: c, before: before, after: notify.Told{}}
		for _, need := range askNeeds(c) {
			s.add(need)
		}
		err := c.EachOpenPlan(s.addPlan)
		notices = s.notices
		return s.after, err
	})
	if err != nil {
		return nil, fmt.Errorf("find what waits: %w", err)
	}
	return notices, nil
}

// needScan is one comparison of the needs with those that were told. A task's need is noted with its plan's id.
type needScan struct {
	*ops.Call
	before, after notify.Told
	notices       []Notice
}

func (s *needScan) add(need ops.Need) {
	s.after[need.Key] = ""
	if need.TaskID != "" {
		s.after[need.Key] = need.Plan
	}
	if _, told := s.before[need.Key]; !told {
		s.notices = append(s.notices, needNotice(s.Call, need))
	}
}

func (s *needScan) addPlan(p *state.Plan) error {
	needs, err := Needs(s.Call, p, plan.MaxTasks)
	if err != nil {
		return err
	}
	busy, err := activityOf(s.Call, p)
	if err != nil {
		return err
	}
	for _, need := range needs {
		if _, told := s.before[need.Key]; told || !busy.settles(p, need) {
			s.add(need)
		}
	}
	// A need is out of sight while a run tries its task again, and is not new if it comes back.
	for key, planID := range s.before {
		if busy.running && planID == p.ID {
			s.after[key] = planID
		}
	}
	return nil
}

func needNotice(c *ops.Call, need ops.Need) Notice {
	text := need.Reason
	if need.Plan != "" {
		text = fmt.Sprintf("%s needs you: %s", need.Subject(), need.Reason)
	}
	n := notice(c, NoticeWaiting, need.Plan, text)
	n.Need = &need
	return n
}

func notice(c *ops.Call, kind NoticeKind, planID, text string) Notice {
	const mostLetters = 300
	n := Notice{Event: kind, At: c.Now(), Repository: repositoryName(c), Dir: c.Workspace().MainDir(), Plan: planID}
	n.Text = phrase.PlainLine(n.Repository + ": " + text)
	if letters := []rune(n.Text); len(letters) > mostLetters {
		n.Text = string(letters[:mostLetters-1]) + "…"
	}
	return n
}
