package forge

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"
)

type pipeline struct {
	ID      int64  `json:"id"`
	Project int64  `json:"project_id"`
	Commit  string `json:"sha"`
	Ref     string `json:"ref"`
	Status  string `json:"status"`
	URL     string `json:"web_url"`
	Errors  string `json:"yaml_errors"`
}

type gitLabJob struct {
	ID      int64     `json:"id"`
	Name    string    `json:"name"`
	Status  string    `json:"status"`
	MayFail bool      `json:"allow_failure"`
	Reason  string    `json:"failure_reason"`
	URL     string    `json:"web_url"`
	Created time.Time `json:"created_at"`
	log     string
}

func (j gitLabJob) check() Check {
	check := Check{Name: j.Name, Outcome: Pending, Summary: j.Reason, URL: j.URL, started: j.Created, log: j.log}
	switch j.Status {
	case "success", "skipped":
		check.Outcome = Passing
	case "failed", "canceled":
		check.Outcome = Failing
		check.Cancelled = j.Status == "canceled"
	}
	if j.MayFail && (check.Outcome == Failing || j.Status == "manual") {
		check.Outcome = Passing
	}
	return check
}

// checks returns the jobs of a merge request's latest pipeline.
func (g gitLab) checks(ctx context.Context, mr *mergeRequest) ([]Check, error) {
	latest := mr.Pipeline
	if latest == nil {
		return nil, nil
	}
	// Just after a push, the latest pipeline is still that of the commit before. One for the merged result has a commit
	// of its own.
	onMergedResult := []string{
		fmt.Sprintf("refs/merge-requests/%d/merge", mr.Number), fmt.Sprintf("refs/merge-requests/%d/train", mr.Number),
	}
	if latest.Commit != mr.Head && !slices.Contains(onMergedResult, latest.Ref) {
		return []Check{{Name: "pipeline", Outcome: Pending}}, nil
	}
	project := fmt.Sprintf("projects/%d", latest.Project)
	jobs, err := list[gitLabJob](ctx, g.fetch, fmt.Sprintf("%s/pipelines/%d/jobs", project, latest.ID))
	if err != nil {
		return nil, err
	}
	for i, job := range jobs {
		jobs[i].log = fmt.Sprintf("%s/jobs/%d/trace", project, job.ID)
	}
	checks := latestRuns(jobs)
	// A pipeline may also fail, or wait, for its configuration, a pipeline that it started, or an outside service.
	whole := gitLabJob{Name: "pipeline", Status: latest.Status, Reason: latest.Errors, URL: latest.URL}.check()
	if !slices.ContainsFunc(checks, func(check Check) bool { return check.Outcome == whole.Outcome }) {
		checks = append(checks, whole)
	}
	return checks, nil
}

func (g gitLab) FailureText(ctx context.Context, _ string, check Check) string {
	var log []byte
	if check.log != "" {
		log, _ = g.fetch(ctx, check.log) // the summary must do without it
	}
	return failureText(check, log)
}

type gitLabNote struct {
	ID       int64                     `json:"id"`
	Author   struct{ Username string } `json:"author"`
	Body     string                    `json:"body"`
	System   bool                      `json:"system"`
	Resolved bool                      `json:"resolved"`
	Created  time.Time                 `json:"created_at"`
	Position struct {
		Path    string `json:"new_path"`
		Line    int    `json:"new_line"`
		OldLine int    `json:"old_line"`
	} `json:"position"`
}

// developer is the lowest level of access with which a member may push.
const developer = 30

func (g gitLab) Comments(ctx context.Context, address string) ([]Comment, error) {
	r, err := g.ownRequest(address, gitLabMarker)
	if err != nil {
		return nil, err
	}
	threads, err := list[struct{ Notes []gitLabNote }](ctx, g.fetch, mergeRequestPath(r)+"/discussions")
	if err != nil || len(threads) == 0 {
		return nil, err
	}
	type member struct {
		Username string `json:"username"`
		Level    int    `json:"access_level"`
	}
	members, err := list[member](ctx, g.fetch, projectPath(r.Repository)+"/members/all")
	if err != nil {
		return nil, err
	}
	team := map[string]bool{}
	// An access token or a service account is a member too, under a name that GitLab gives it.
	bot := regexp.MustCompile(`^((project|group)_\d+_bot|service_account_)`)
	for _, member := range members {
		team[member.Username] = member.Level >= developer && !bot.MatchString(member.Username)
	}
	var comments []Comment
	for _, thread := range threads {
		for _, note := range thread.Notes {
			if !note.System {
				comments = append(comments, note.comment(address, team))
			}
		}
	}
	return oldestFirst(comments), nil
}

func (n gitLabNote) comment(address string, team map[string]bool) Comment {
	comment := Comment{
		ID: fmt.Sprint("note-", n.ID), Kind: Conversation, Author: n.Author.Username, FromTeam: team[n.Author.Username],
		Body: n.Body, Path: n.Position.Path, Line: cmp.Or(n.Position.Line, n.Position.OldLine),
		URL: fmt.Sprintf("%s#note_%d", address, n.ID), Resolved: n.Resolved, Written: n.Created,
	}
	if comment.Path != "" {
		comment.Kind = OnCode
	}
	return comment
}
