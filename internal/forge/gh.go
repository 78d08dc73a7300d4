// Package forge opens and follows pull requests through the gh program.
package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"slices"
	"strings"

	"lodestar/internal/gitcmd"
)

// ErrUnavailable is wrapped by every failure to get an answer from gh.
var ErrUnavailable = errors.New("the forge cannot be reached")

// GH runs gh in a checkout.
type GH struct{ Dir string }

// State is a pull request's state, as gh spells it.
type State string

// The states that callers act on. A pull request in neither was closed.
const (
	Open   State = "OPEN"
	Merged State = "MERGED"
)

// PullRequest is what the forge says of one.
type PullRequest struct {
	URL      string `json:"url"`
	State    State  `json:"state"`
	FromFork bool   `json:"isCrossRepository"`
	// Head is the tip of its branch on the forge.
	Head        string `json:"headRefOid"`
	MergeCommit struct {
		ID string `json:"oid"`
	} `json:"mergeCommit"`
	// Checks holds check runs, which have a status and a conclusion, and commit statuses, which have a state.
	Checks []struct {
		Conclusion string `json:"conclusion"`
		State      string `json:"state"`
	} `json:"statusCheckRollup"`
}

// CI sums the checks up as failing, pending, passing or none.
func (p *PullRequest) CI() string {
	status := "none"
	for _, check := range p.Checks {
		switch cmp.Or(check.Conclusion, check.State) {
		case "SUCCESS", "NEUTRAL", "SKIPPED":
			if status == "none" {
				status = "passing"
			}
		case "", "PENDING", "EXPECTED", "STALE":
			status = "pending"
		default:
			return "failing"
		}
	}
	return status
}

// Proposal is what a pull request should say.
type Proposal struct{ Head, Base, Title, Body string }

// Propose opens a pull request for a branch that has been pushed, or updates the open one.
func (g GH) Propose(ctx context.Context, p Proposal) (*PullRequest, error) {
	var open []PullRequest
	branches := []string{"--head", p.Head, "--base", p.Base}
	list := slices.Concat([]string{"pr", "list"}, branches, []string{"--state", "open"})
	err := g.decode(ctx, &open, append(list, "--json", "url,isCrossRepository")...)
	if err != nil {
		return nil, err
	}
	// --head matches the branch's name in anyone's fork.
	open = slices.DeleteFunc(open, func(pr PullRequest) bool { return pr.FromFork })
	text := []string{"--title", p.Title, "--body-file", "-"}
	if len(open) > 0 {
		if err := checkURL(open[0].URL); err != nil {
			return nil, err
		}
		if _, err := g.run(ctx, p.Body, append([]string{"pr", "edit", open[0].URL}, text...)...); err != nil {
			return nil, err
		}
		return g.View(ctx, open[0].URL)
	}
	out, err := g.run(ctx, p.Body, slices.Concat([]string{"pr", "create"}, branches, text)...)
	if err != nil {
		return nil, err
	}
	printed := strings.TrimSpace(string(out))
	lastLine := printed[strings.LastIndexByte(printed, '\n')+1:]
	return g.View(ctx, lastLine)
}

// View asks for a pull request's present state.
func (g GH) View(ctx context.Context, address string) (*PullRequest, error) {
	if err := checkURL(address); err != nil {
		return nil, err
	}
	pr := &PullRequest{URL: address}
	err := g.decode(ctx, pr, "pr", "view", address, "--json", "url,state,headRefOid,mergeCommit,statusCheckRollup")
	return pr, err
}

// checkURL keeps an address, which may come from stored state, from passing for an option.
func checkURL(address string) error {
	if u, err := url.Parse(address); err != nil || u.Scheme != "https" && u.Scheme != "http" {
		return fmt.Errorf("%w: %.100q is not a pull request's URL", ErrUnavailable, address)
	}
	return nil
}

func (g GH) decode(ctx context.Context, v any, args ...string) error {
	out, err := g.run(ctx, "", args...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(out, v); err != nil {
		return fmt.Errorf("%w: gh %s %s printed no JSON: %w", ErrUnavailable, args[0], args[1], err)
	}
	return nil
}

func (g GH) run(ctx context.Context, input string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "gh", args...)
	cmd.Dir = g.Dir
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	cmd.Env = append(gitcmd.Environ(),
		"GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "NO_COLOR=1", "CLICOLOR_FORCE=0", "GH_FORCE_TTY=")
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%w: the gh program is not installed", ErrUnavailable)
	}
	if err != nil {
		cause := cmp.Or(strings.TrimSpace(stderr.String()), err.Error())
		return nil, fmt.Errorf("%w: gh %s %s: %s", ErrUnavailable, args[0], args[1], cause)
	}
	return out, nil
}
