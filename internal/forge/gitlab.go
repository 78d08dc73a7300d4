package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
)

// gitLab asks through glab api. GitLab calls a pull request a merge request.
type gitLab struct{ Project }

const gitLabMarker = "/-/merge_requests/"

// gitLabHost returns the host that a token in the environment is for.
func gitLabHost() string {
	chosen := cmp.Or(os.Getenv("GITLAB_HOST"), os.Getenv("GITLAB_URI"), os.Getenv("GL_HOST"))
	return hostOf(cmp.Or(chosen, os.Getenv("CI_SERVER_URL"), "gitlab.com"))
}

// glab returns the client. By itself it would send a token in the environment to any host that it is given.
func (g gitLab) glab() program {
	glab := program{name: "glab", set: []string{"GLAB_CHECK_UPDATE=false"}}
	if g.Base.Host != gitLabHost() {
		glab.withhold = []string{
			"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN", "CI_JOB_TOKEN", "JOB_TOKEN", "GITLAB_API_HOST",
		}
	}
	// --hostname takes no port, and glab prefers the remotes of a checkout to this variable.
	glab.dir = os.TempDir()
	glab.set = append(glab.set, "GITLAB_HOST="+g.Base.Host)
	return glab
}

func (g gitLab) loggedIn(ctx context.Context) bool {
	out, _, err := g.glab().run(ctx, "", "config", "get", "token", "--host", g.Base.Host)
	return err == nil && len(bytes.TrimSpace(out)) > 0
}

func (g gitLab) fetch(ctx context.Context, path string) ([]byte, error) {
	if g.Base.Host == "" {
		return nil, &NoClientError{Reason: noHost}
	}
	out, _, err := g.glab().run(ctx, "", "api", path)
	return out, err
}

func (g gitLab) get(ctx context.Context, path string, answer any) error {
	return api(g.fetch).get(ctx, path, answer)
}

func (g gitLab) send(ctx context.Context, method, path string, fields map[string]any) (*mergeRequest, error) {
	body, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	out, _, err := g.glab().run(ctx, string(body),
		"api", path, "--method", method, "--header", "Content-Type: application/json", "--input", "-")
	if err != nil {
		return nil, err
	}
	var answer mergeRequest
	return &answer, decode(out, &answer)
}

func projectPath(r Repository) string { return "projects/" + url.PathEscape(r.Path) }

func mergeRequestPath(r request) string {
	return projectPath(r.Repository) + "/merge_requests/" + r.number
}

type mergeRequest struct {
	Number        int    `json:"iid"`
	URL           string `json:"web_url"`
	State         string `json:"state"`
	Draft         bool   `json:"draft"`
	Head          string `json:"sha"`
	MergeCommit   string `json:"merge_commit_sha"`
	SquashCommit  string `json:"squash_commit_sha"`
	SourceProject int64  `json:"source_project_id"`
	// Pipeline is the latest one.
	Pipeline *pipeline `json:"head_pipeline"`
}

func (g gitLab) ProposalPage(p Proposal) string {
	if g.Head.Host == "" {
		return ""
	}
	query := url.Values{"merge_request[source_branch]": {p.Head}, "merge_request[target_branch]": {p.Base}}
	return g.Head.URL() + gitLabMarker + "new?" + query.Encode()
}

func (g gitLab) projectID(ctx context.Context, r Repository) (int64, error) {
	var project struct{ ID int64 }
	err := g.get(ctx, projectPath(r), &project)
	return project.ID, err
}

func (g gitLab) Propose(ctx context.Context, p Proposal) (string, error) {
	source, err := g.projectID(ctx, g.Head)
	if err != nil {
		return "", err
	}
	query := url.Values{"state": {"opened"}, "source_branch": {p.Head}, "target_branch": {p.Base}}
	requests := projectPath(g.Base) + "/merge_requests"
	open, err := list[mergeRequest](ctx, g.fetch, requests+"?"+query.Encode())
	if err != nil {
		return "", err
	}
	fields := map[string]any{"title": p.Title, "description": p.Body}
	for _, mr := range open {
		if mr.SourceProject != source {
			continue
		}
		if mr.Draft {
			fields["title"] = "Draft: " + p.Title // the title is what makes it one
		}
		_, err := g.send(ctx, "PUT", fmt.Sprintf("%s/%d", requests, mr.Number), fields)
		return mr.URL, err
	}
	fields["source_branch"] = p.Head
	fields["target_branch"] = p.Base
	if g.fromFork() {
		fields["target_project_id"], err = g.projectID(ctx, g.Base)
		if err != nil {
			return "", err
		}
	}
	mr, err := g.send(ctx, "POST", projectPath(g.Head)+"/merge_requests", fields)
	if err != nil {
		return "", err
	}
	return mr.URL, checkURL(mr.URL)
}

func (g gitLab) View(ctx context.Context, address string) (*PullRequest, error) {
	r, err := g.ownRequest(address, gitLabMarker)
	if err != nil {
		return nil, err
	}
	var mr mergeRequest
	if err := g.get(ctx, mergeRequestPath(r), &mr); err != nil {
		return nil, err
	}
	pr := &PullRequest{URL: address, State: Open, Head: mr.Head}
	switch mr.State {
	case "merged":
		pr.State = Merged
		// A fast-forward makes neither commit.
		pr.MergeCommit.ID = cmp.Or(mr.MergeCommit, mr.SquashCommit, mr.Head)
	case "closed":
		pr.State = Closed
	}
	pr.Checks, pr.ChecksErr = g.checks(ctx, &mr)
	return pr, nil
}
