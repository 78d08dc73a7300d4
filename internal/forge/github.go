package forge

import (
	"cmp"
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

// gitHub asks through gh, and uses nothing that gh 2.45 lacks.
type gitHub struct {
	Project
	// guessed is true if nothing says that the host is GitHub's. It is if gh gets an answer there.
	guessed bool
}

// isGitHubs reports whether GitHub itself runs a host.
func isGitHubs(host string) bool { return host == "github.com" || strings.HasSuffix(host, ".ghe.com") }

// gh returns the client for a host. By itself it would send a token in the environment to any host that it is given.
func (g gitHub) gh(host string) program {
	gh := program{name: "gh", dir: g.Dir}
	gh.set = []string{"GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_FORCE_TTY="}
	if host == "" || host == hostOf(os.Getenv("GH_HOST")) {
		return gh
	}
	gh.withhold = []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	if !isGitHubs(host) {
		gh.withhold = append(gh.withhold, "GH_TOKEN", "GITHUB_TOKEN")
	}
	return gh
}

// api returns the REST API of a host.
func (g gitHub) api(host string) api {
	return func(ctx context.Context, path string) ([]byte, error) {
		out, _, err := g.gh(host).run(ctx, "", "api", path, "--hostname", host)
		return out, err
	}
}

// repoFlag names the repository. Without it gh chooses among the remotes, and prefers one called upstream.
func (g gitHub) repoFlag() []string {
	if g.Base.Host == "" {
		return nil
	}
	return []string{"--repo", g.Base.Host + "/" + g.Base.fullName()}
}

func (g gitHub) ProposalPage(p Proposal) string { return g.comparePage(p) }

func (g gitHub) Propose(ctx context.Context, p Proposal) (string, error) {
	address, err := g.findOpen(ctx, p)
	if err != nil && g.guessed && ctx.Err() == nil {
		return "", &NoClientError{Reason: "none of gh, glab and tea is logged in to " + g.Base.Host}
	}
	if err != nil && g.Base.Host == "" && ctx.Err() == nil {
		return "", withoutHost(err)
	}
	if err != nil {
		return "", err
	}
	if address != "" {
		return address, g.update(ctx, address, p)
	}
	create := []string{"pr", "create", "--head", g.qualified(p.Head), "--base", p.Base}
	text := []string{"--title", p.Title, "--body-file", "-"}
	out, _, err := g.gh(g.Base.Host).run(ctx, p.Body, slices.Concat(create, text, g.repoFlag())...)
	if err != nil {
		return "", err
	}
	printed := strings.TrimSpace(string(out))
	address = printed[strings.LastIndexByte(printed, '\n')+1:]
	if err := checkURL(address); err != nil {
		return "", err
	}
	return address, nil
}

// withoutHost explains a failure of gh for a remote on no host, where gh is asked in case it knows the repository.
func withoutHost(err error) error {
	if errors.As(err, new(*NoClientError)) {
		return &NoClientError{Reason: noHost}
	}
	return &RefusedError{Reason: noHost + "; " + err.Error()}
}

// findOpen returns the address of the branch's open pull request, or "" if it has none.
func (g gitHub) findOpen(ctx context.Context, p Proposal) (string, error) {
	var open []struct {
		URL      string     `json:"url"`
		FromFork bool       `json:"isCrossRepository"`
		Owner    gitHubUser `json:"headRepositoryOwner"`
	}
	fields := "url,isCrossRepository"
	if g.fromFork() {
		fields += ",headRepositoryOwner"
	}
	args := []string{"pr", "list", "--head", p.Head, "--base", p.Base, "--state", "open", "--json", fields}
	if err := g.gh(g.Base.Host).decode(ctx, &open, append(args, g.repoFlag()...)...); err != nil {
		return "", err
	}
	// --head matches the branch's name in anyone's fork.
	for _, pr := range open {
		if pr.FromFork == g.fromFork() && (!pr.FromFork || strings.EqualFold(pr.Owner.Login, g.Head.owner())) {
			return pr.URL, checkURL(pr.URL)
		}
	}
	return "", nil
}

// update replaces a pull request's text. An older gh pr edit also asks for classic projects, which GitHub now refuses,
// so the REST API is tried after it.
func (g gitHub) update(ctx context.Context, address string, p Proposal) error {
	gh := g.gh(hostOf(address))
	_, _, editErr := gh.run(ctx, p.Body, "pr", "edit", address, "--title", p.Title, "--body-file", "-")
	r, err := parseRequest(address, "/pull/")
	if editErr == nil || err != nil {
		return editErr
	}
	_, _, err = gh.run(ctx, p.Body, "api", "repos/"+r.fullName()+"/pulls/"+r.number, "--hostname", r.Host,
		"--method", "PATCH", "--raw-field", "title="+p.Title, "--field", "body=@-")
	if err != nil {
		return editErr
	}
	return nil
}

func (g gitHub) View(ctx context.Context, address string) (*PullRequest, error) {
	if err := checkURL(address); err != nil {
		return nil, err
	}
	var answer struct {
		State       State  `json:"state"`
		Head        string `json:"headRefOid"`
		MergeCommit struct {
			ID string `json:"oid"`
		} `json:"mergeCommit"`
		Checks []gitHubCheck `json:"statusCheckRollup"`
	}
	const fields = "url,state,headRefOid,mergeCommit"
	gh := g.gh(hostOf(address))
	checksErr := gh.decode(ctx, &answer, "pr", "view", address, "--json", fields+",statusCheckRollup")
	if checksErr != nil {
		if err := gh.decode(ctx, &answer, "pr", "view", address, "--json", fields); err != nil {
			return nil, err
		}
	}
	pr := &PullRequest{URL: address, State: answer.State, Head: answer.Head, ChecksErr: checksErr}
	pr.MergeCommit.ID = answer.MergeCommit.ID
	pr.Checks = latestRuns(answer.Checks)
	return pr, nil
}

// gitHubCheck is a check run, which has a name and a conclusion, or a commit status, which has a context and a state.
type gitHubCheck struct {
	Name       string `json:"name"`
	Workflow   string `json:"workflowName"`
	Conclusion string `json:"conclusion"`
	DetailsURL string `json:"detailsUrl"`
	Context    string `json:"context"`
	State      string `json:"state"`
	TargetURL  string `json:"targetUrl"`
	Started    string `json:"startedAt"`
}

func (c gitHubCheck) check() Check {
	check := Check{Name: cmp.Or(c.Name, c.Context), URL: cmp.Or(c.DetailsURL, c.TargetURL)}
	check.started, _ = time.Parse(time.RFC3339, c.Started) // a queued run has none
	if c.Workflow != "" {
		check.Name = c.Workflow + " / " + check.Name
	}
	switch result := cmp.Or(c.Conclusion, c.State); result {
	case "SUCCESS", "NEUTRAL", "SKIPPED":
		check.Outcome = Passing
	case "", "PENDING", "EXPECTED", "STALE", "ACTION_REQUIRED":
		check.Outcome = Pending
	default:
		check.Outcome = Failing
		check.Cancelled = result == "CANCELLED"
		check.Summary = strings.ToLower(result)
	}
	return check
}

// actionsJob returns the number of the job whose page a check links to, on GitHub, or "".
func actionsJob(check Check) string {
	parts := regexp.MustCompile(`/actions/runs/\d+/job/(\d+)`).FindStringSubmatch(check.URL)
	if parts == nil {
		return ""
	}
	return parts[1]
}

func (g gitHub) FailureText(ctx context.Context, address string, check Check) string {
	r, err := parseRequest(address, "/pull/")
	job := actionsJob(check)
	if err != nil || job == "" {
		return failureText(check, nil)
	}
	log := g.jobLog(ctx, r, job)
	// The steps that clean up after the last error would push it out of the log's end.
	text := string(log)
	if last := strings.LastIndex(text, "##[error]"); last >= 0 {
		line, _, _ := strings.Cut(text[last:], "\n")
		log = log[:last+len(line)]
	}
	return failureText(check, log)
}

// jobLog returns the log of a job of GitHub Actions, or nil. Nearly every log has colours, which a recent gh prints
// only with a flag that an older one does not know.
func (g gitHub) jobLog(ctx context.Context, r request, job string) []byte {
	gh := g.gh(r.Host)
	args := []string{"api", "repos/" + r.fullName() + "/actions/jobs/" + job + "/logs", "--hostname", r.Host}
	log, _, err := gh.run(ctx, "", append(args, "--allow-escape-sequences")...)
	if err != nil {
		log, _, _ = gh.run(ctx, "", args...) // the summary must do without it
	}
	return log
}
