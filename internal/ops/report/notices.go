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

// SenderMessage is what a run tells a sender.
type SenderMessage struct {
	Plan string
	// Waits is a task that the run leaves to a person.
	Waits string
	// Outcome and Text say how the run ended, if it has.
	Outcome, Text string
}

// SendNotices is the whole job of a sender, which starts in the git directory. It returns the exit status.
func SendNotices(input io.Reader) int {
	message := notify.LastMessage[SenderMessage](input)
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
	notices, err := newNotices(c, message)
	if ops.HasCode(err, ops.NotInitialized) {
		return 0
	}
	notify.Log(git, err)
	if message.Outcome != "" {
		ended := notice(c, NoticeRunEnded, message.Plan, message.Text)
		ended.Outcome = message.Outcome
		notices = append(notices, ended)
	}
	notify.Send(c.Ctx, git, c.Workspace().MainDir(), notify.Timeout, notices)
	return 0
}

// newNotices returns a notice for each need that nobody was told of, and records them as told.
func newNotices(c *ops.Call, message SenderMessage) (notices []Notice, err error) {
	if _, err := c.Open(); err != nil {
		return nil, err
	}
	done, err := notify.TakeTurn(c.Ctx, c.State.Git, message == SenderMessage{})
	if done == nil {
		return nil, err
	}
	defer done()
	err = notify.Compare(c.State.Git, func(told map[string]bool) (keys []string, err error) {
		add := func(need ops.Need) {
			keys = append(keys, need.Key)
			if !told[need.Key] {
				notices = append(notices, needNotice(c, need))
			}
		}
		for _, need := range askNeeds(c) {
			add(need)
		}
		err = c.EachOpenPlan(func(p *state.Plan) error {
			needs, err := Needs(c, p, plan.MaxTasks)
			if err != nil {
				return err
			}
			busy, err := activityOf(c, p)
			if err != nil {
				return err
			}
			for _, need := range needs {
				leftToPerson := need.TaskID != "" && need.Plan == message.Plan && need.TaskID == message.Waits
				if told[need.Key] || leftToPerson || !busy.settles(p, need) {
					add(need)
				}
			}
			return nil
		})
		return keys, err
	})
	if err != nil {
		return nil, fmt.Errorf("find what waits: %w", err)
	}
	return notices, nil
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
