package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"lodestar/internal/gitcmd"
)

// patience bounds one run of a client, which a silent server would hold up for good.
const patience = 2 * time.Minute

// program is a forge's client.
type program struct {
	name, dir string
	// set is added to its environment, and the variables named in withhold are left out.
	set, withhold []string
}

// run returns what the program printed, on standard output and on standard error.
func (p program) run(ctx context.Context, input string, args ...string) (out, remarks []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, p.name, args...)
	cmd.Dir = p.dir
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	cmd.Env = slices.DeleteFunc(slices.Clone(gitcmd.Environ()), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(p.withhold, name)
	})
	cmd.Env = slices.Concat(cmd.Env, []string{"NO_COLOR=1", "CLICOLOR_FORCE=0"}, p.set)
	out, err = cmd.Output()
	switch {
	case err == nil:
		return out, stderr.Bytes(), nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, nil, &NoClientError{Reason: "the " + p.name + " program is not installed"}
	case ctx.Err() != nil:
		err = ctx.Err()
	}
	cause := cmp.Or(strings.TrimSpace(stderr.String()), err.Error())
	reason := fmt.Sprintf("%s %s %s: %s", p.name, args[0], args[1], cause)
	if p.name == "gh" && cmd.ProcessState.ExitCode() == ghLoggedOut {
		return nil, nil, &RefusedError{Reason: reason}
	}
	return nil, nil, failure(reason)
}

// ghLoggedOut is the exit status with which gh asks for a login.
const ghLoggedOut = 4

// failure returns the error for a failed request. The clients tell the server's status only in their messages.
func failure(reason string) error {
	denied := regexp.MustCompile(`\bHTTP 40[134]\b`).MatchString(reason)
	if denied && !strings.Contains(reason, "rate limit") {
		return &RefusedError{Reason: reason}
	}
	return fmt.Errorf("%w: %s", ErrUnavailable, reason)
}

// decode runs the program, and reads its output as JSON.
func (p program) decode(ctx context.Context, answer any, args ...string) error {
	out, _, err := p.run(ctx, "", args...)
	if err != nil {
		return err
	}
	return decode(out, answer)
}

func decode(out []byte, answer any) error {
	if err := json.Unmarshal(out, answer); err != nil {
		return fmt.Errorf("%w: its answer is not the JSON expected: %w", ErrUnavailable, err)
	}
	return nil
}

// api fetches a path of a forge's REST API.
type api func(ctx context.Context, path string) ([]byte, error)

func (a api) get(ctx context.Context, path string, answer any) error {
	out, err := a(ctx, path)
	if err != nil {
		return err
	}
	return decode(out, answer)
}

// pageSize is the most that Gitea gives by default, and mostPages ends a list that a server repeats for ever.
const pageSize, mostPages = 50, 200

// list fetches all the pages of a list.
func list[T any](ctx context.Context, from api, path string) ([]T, error) {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	var all []T
	for number := 1; number <= mostPages; number++ {
		var page []T
		// Gitea calls the size limit, and the others per_page.
		query := fmt.Sprintf("page=%d&per_page=%d&limit=%[2]d", number, pageSize)
		if err := from.get(ctx, path+separator+query, &page); err != nil {
			return nil, err
		}
		all = append(all, page...)
		if len(page) < pageSize {
			return all, nil
		}
	}
	return nil, fmt.Errorf("%w: the list %s does not end", ErrUnavailable, path)
}

// oldestFirst sorts comments, and drops those without text.
func oldestFirst(comments []Comment) []Comment {
	comments = slices.DeleteFunc(comments, func(c Comment) bool { return strings.TrimSpace(c.Body) == "" })
	slices.SortStableFunc(comments, func(a, b Comment) int { return a.Written.Compare(b.Written) })
	return comments
}
