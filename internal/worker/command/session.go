package command

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lodestar/internal/ops"
	"lodestar/internal/randid"
	"lodestar/internal/textfile"
	"lodestar/internal/worker"
	"lodestar/internal/worker/permit"
	"lodestar/internal/worker/transcript"
)

// openSession opens the transcript, and returns the prompt, which only an unfinished conversation can do without.
func (s *setup) openSession(ctx context.Context, w *worker.Worker, o *options, local string) (string, error) {
	prompt, err := readPrompt(ctx, o.words)
	if err != nil {
		return "", err
	}
	if o.session == "" {
		o.session, err = defaultSession(local, w.Dir, o.resume, prompt)
		if err != nil {
			return "", err
		}
	}
	o.session, err = filepath.Abs(o.session)
	if err != nil {
		return "", err
	}
	answers, err := filepath.Abs(cmp.Or(o.answers, filepath.Join(o.session, "answers")))
	for _, dir := range []string{o.session, answers} {
		// There the model could write its own permissions, and a commit would publish the transcript.
		if within(w.Dir, dir) && !within(filepath.Dir(local), dir) {
			err = fmt.Errorf("%s is among the worktree's files: keep a session and its answers outside them", dir)
		}
	}
	if err != nil {
		return "", err
	}
	w.Transcript, err = transcript.Open(o.session)
	if err != nil {
		return "", err
	}
	s.closers = append(s.closers, w.Transcript.Close)
	w.Attachments.Dir = filepath.Join(o.session, "attachments")
	w.Memory = permit.Memory{Dir: answers}
	if prompt == "" && len(w.Transcript.Messages) == 0 {
		return "", errors.New("there is no prompt, and no unfinished conversation to resume")
	}
	return prompt, nil
}

// defaultSession returns the directory of a worktree's last session if that is to be resumed, or else of a new one.
func defaultSession(local, worktree string, resume bool, prompt string) (string, error) {
	sessions := filepath.Join(local, "workers", fmt.Sprintf("%.6x", sha256.Sum256([]byte(worktree))))
	if resume {
		earlier, _ := os.ReadDir(sessions) // their names sort by time
		for _, entry := range slices.Backward(earlier) {
			if dir := filepath.Join(sessions, entry.Name()); !transcript.Empty(dir) {
				return dir, nil
			}
		}
		return "", errors.New("no conversation began in this worktree, so there is none to resume")
	}
	if prompt == "" {
		return "", errors.New("there is no prompt: give it as arguments or on standard input; " +
			"see: lodestar worker --help")
	}
	return filepath.Join(sessions, time.Now().UTC().Format("20060102-150405.000-")+randid.New(4)), nil
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

func readPrompt(ctx context.Context, words []string) (string, error) {
	fromStdin := slices.Equal(words, []string{"-"}) || len(words) == 0 && !isTerminal(os.Stdin)
	if !fromStdin {
		return strings.TrimSpace(strings.ToValidUTF8(strings.Join(words, " "), "\uFFFD")), nil
	}
	const longest = 8 << 20
	var data []byte
	read := make(chan error, 1)
	go func() {
		var err error
		data, err = ops.Env{Stdin: os.Stdin}.ReadInput("-", longest)
		read <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-read:
		if err != nil {
			return "", fmt.Errorf("read the prompt: %w", err)
		}
		warnOfEncoding("the prompt", data)
		text, err := textfile.Decode(data)
		if err != nil {
			return "", fmt.Errorf("read the prompt: %w", err)
		}
		return strings.TrimSpace(text), nil
	}
}
