package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// gitea asks Gitea or Forgejo through tea api, which tea has from 0.12.
type gitea struct {
	Project
	// login names tea's login for the host. It is empty for the one in the environment.
	login    string
	loginErr error
}

const giteaMarker = "/pulls/"

// newGitea finds tea's login for the project's host. Left to itself, tea falls back on a login for another.
func newGitea(ctx context.Context, project Project) gitea {
	type login struct {
		Name    string `json:"name"`
		URL     string `json:"url"`
		SSHHost string `json:"ssh_host"`
	}
	g := gitea{Project: project}
	var logins []login
	g.loginErr = g.tea().decode(ctx, &logins, "logins", "list", "--output", "json")
	if g.loginErr != nil {
		return g
	}
	if os.Getenv("GITEA_TOKEN") != "" {
		logins = append([]login{{URL: os.Getenv("GITEA_INSTANCE_URL")}}, logins...)
	}
	base := project.Base
	for _, login := range logins {
		host := hostOf(login.URL)
		overSSH := base.bySSH && (withoutPort(host) == base.Host || withoutPort(login.SSHHost) == base.Host)
		if base.Host != "" && (host == base.Host || overSSH) {
			g.login = login.Name
			g.Project, g.loginErr = project.at(login.URL)
			return g
		}
	}
	g.loginErr = &NoClientError{Reason: "tea is not logged in to " + base.Host}
	return g
}

func (g gitea) tea() program {
	tea := program{name: "tea", dir: g.Dir}
	if g.login != "" {
		tea.withhold = []string{"GITEA_TOKEN", "GITEA_INSTANCE_URL"}
	}
	return tea
}

// call runs tea api, which succeeds whatever the server answers, and so reads the status too.
func (g gitea) call(ctx context.Context, path string, flags ...string) ([]byte, error) {
	if g.loginErr != nil {
		return nil, g.loginErr
	}
	args := append([]string{"api", path, "--include"}, flags...)
	if g.login != "" {
		args = append(args, "--login="+g.login)
	}
	out, headers, err := g.tea().run(ctx, "", args...)
	if err != nil {
		return nil, err
	}
	status := regexp.MustCompile(`(?m)^HTTP/\S+ ([^2].*)`).FindSubmatch(headers)
	if status == nil {
		return out, nil
	}
	var refusal struct{ Message string }
	_ = decode(out, &refusal) // a proxy's page has no message
	return nil, failure(fmt.Sprintf("%s answered HTTP %s: %s",
		g.Base.Host, strings.TrimSpace(string(status[1])), refusal.Message))
}

func (g gitea) fetch(ctx context.Context, path string) ([]byte, error) { return g.call(ctx, path) }

func (g gitea) get(ctx context.Context, path string, answer any) error {
	return api(g.fetch).get(ctx, path, answer)
}

// send gives tea each field in a file, since it splits the value of a flag at commas.
func (g gitea) send(ctx context.Context, method, path string, fields map[string]string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "lodestar-tea")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	flags := []string{"--method=" + method}
	for name, value := range fields {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(value), 0o600); err != nil {
			return nil, err
		}
		flags = append(flags, "--Field="+name+"=@"+name)
	}
	g.Dir = dir
	return g.call(ctx, path, flags...)
}

type giteaRequest struct {
	Number      int         `json:"number"`
	URL         string      `json:"html_url"`
	Title       string      `json:"title"`
	State       string      `json:"state"`
	Draft       bool        `json:"draft"`
	Merged      bool        `json:"merged"`
	MergeCommit string      `json:"merge_commit_sha"`
	Base        giteaBranch `json:"base"`
	Head        giteaBranch `json:"head"`
}

type giteaBranch struct {
	Name   string `json:"ref"`
	Commit string `json:"sha"`
	Repo   struct {
		Name string `json:"full_name"`
	} `json:"repo"`
}

func (g gitea) ProposalPage(p Proposal) string { return g.comparePage(p) }

func (g gitea) Propose(ctx context.Context, p Proposal) (string, error) {
	pulls := "repos/" + g.Base.fullName() + "/pulls"
	open, err := list[giteaRequest](ctx, g.fetch, pulls+"?state=open&base_branch="+url.QueryEscape(p.Base))
	if err != nil {
		return "", err
	}
	for _, pr := range open {
		ours := strings.EqualFold(pr.Head.Repo.Name, g.Head.fullName())
		if !ours || pr.Head.Name != p.Head || pr.Base.Name != p.Base {
			continue
		}
		if pr.Draft {
			p.Title = "WIP: " + p.Title // the title is what makes it one
		}
		text := map[string]string{"title": p.Title, "body": p.Body}
		_, err := g.send(ctx, "PATCH", fmt.Sprintf("%s/%d", pulls, pr.Number), text)
		return g.address(pr), err
	}
	fields := map[string]string{"head": g.qualified(p.Head), "base": p.Base, "title": p.Title, "body": p.Body}
	out, err := g.send(ctx, "POST", pulls, fields)
	if err != nil {
		return "", err
	}
	var pr giteaRequest
	if err := decode(out, &pr); err != nil {
		return "", err
	}
	return g.address(pr), nil
}

// address returns a pull request's page on the site that tea is logged in to. The server may call itself otherwise.
func (g gitea) address(pr giteaRequest) string {
	return fmt.Sprint(g.Base.URL(), giteaMarker, pr.Number)
}

func (g gitea) View(ctx context.Context, address string) (*PullRequest, error) {
	r, err := g.ownRequest(address, giteaMarker)
	if err != nil {
		return nil, err
	}
	var answer giteaRequest
	if err := g.get(ctx, "repos/"+r.fullName()+"/pulls/"+r.number, &answer); err != nil {
		return nil, err
	}
	pr := &PullRequest{URL: address, State: Open, Head: answer.Head.Commit}
	switch {
	case answer.Merged:
		pr.State = Merged
		pr.MergeCommit.ID = answer.MergeCommit
		pr.Head = g.mergedHead(ctx, r)
	case answer.State == "closed":
		pr.State = Closed
	}
	pr.Checks, pr.ChecksErr = g.checks(ctx, r, cmp.Or(pr.Head, answer.Head.Commit))
	return pr, nil
}

// mergedHead returns the tip that was merged, or "" if it cannot be read. The head that Gitea reports follows the
// branch even after the merge, so a commit that was pushed too late would pass for merged, and be deleted.
func (g gitea) mergedHead(ctx context.Context, r request) string {
	var refs []struct {
		Object struct{ SHA string }
	}
	err := g.get(ctx, "repos/"+r.fullName()+"/git/refs/pull/"+r.number+"/head", &refs)
	if err != nil || len(refs) != 1 {
		return ""
	}
	return refs[0].Object.SHA
}
