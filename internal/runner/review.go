package runner

import (
	"context"
	"slices"

	"lodestar/internal/ops"
	"lodestar/internal/ops/team"
)

// requireReview keeps the job's task from being verified without a person, if the run was asked to.
func (j *job) requireReview(ctx context.Context) error {
	if !j.Review {
		return nil
	}
	_, err := do(ctx, j, team.TeamRequireReview, ops.TaskRef{Plan: j.plan, Task: j.task})
	return err
}

// announceApproved announces the tasks that waited for a person, who has now verified them.
func (s *scheduler) announceApproved(ctx context.Context) error {
	for _, task := range s.snapshot.Verified {
		if s.jobs[task] != nil || s.efforts[task].tried == "" {
			continue
		}
		delete(s.efforts, task)
		if slices.ContainsFunc(s.snapshot.Finished, func(f team.Finished) bool { return f.Task == task }) {
			continue // the job that merges it announces it
		}
		approved := &job{run: s.run, task: task}
		if err := approved.announceVerified(ctx); err != nil {
			return err
		}
	}
	return nil
}

// announceReviews announces each task that has begun to wait for review, also while other jobs go on.
func (s *scheduler) announceReviews() {
	for _, need := range s.snapshot.Needs {
		forReview := need.Kind == ops.NeedReview || need.Kind == ops.NeedSignOff
		if forReview && s.efforts[need.TaskID].tried != "" && s.announceNeed(need, s.told) {
			s.told = append(s.told, need)
		}
	}
}
