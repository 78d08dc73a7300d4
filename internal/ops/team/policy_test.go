package team_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/internal/gitcmd"
	"lodestar/internal/ops"
	"lodestar/internal/ops/team"
)

func TestDecide(t *testing.T) {
	for _, c := range []struct {
		kind          team.FailureKind
		before, after int
		action        team.Action
		reason        string
	}{
		{team.WorkerFailed, 0, 1, team.Retry, "x; attempt 2 of 3 follows"},
		{team.WorkerSilent, 1, 2, team.Retry, "x; attempt 3 of 3 follows"},
		{team.WorkerGaveUp, 0, 1, team.Retry, "x; attempt 2 of 3 follows"},
		{team.WorkRefused, 0, 1, team.Retry, "x; attempt 2 of 3 follows"},
		{team.WorkRefused, 2, 3, team.Hold, "3 attempts failed, the last because x"},
		{team.UsageLimit, 2, 2, team.Wait, "x"},
		{team.Outage, 2, 2, team.Wait, "x"},
		{team.ResumeFailed, 2, 2, team.Retry, "x"},
		{team.BaseFails, 2, 2, team.StopRun, "x"},
		{team.TimeLimit, 0, 0, team.Hold, "x"},
		{team.Unexpected, 0, 0, team.Hold, "x"},
		{"unknown", 0, 0, team.Hold, "x"},
		{team.LeaseLost, 2, 2, team.Leave, "x"},
		{team.ProjectBlocked, 2, 2, team.StartNoMore, "x"},
		{team.WorkerUnusable, 2, 2, team.StopRun, "x"},
		{team.ProjectUnusable, 2, 2, team.StopRun, "x"},
		{team.Interrupted, 2, 2, team.StopRun, "x"},
	} {
		got := team.Decide(team.Failure{Kind: c.kind, Problem: "x"}, team.Attempts{Failed: c.before, Limit: 3})
		want := team.Decision{Action: c.action, Reason: c.reason, Attempts: team.Attempts{Failed: c.after, Limit: 3}}
		assert.Equal(t, want, got, "%s after %d failures", c.kind, c.before)
	}
}

func TestFailureOf(t *testing.T) {
	byHook := &ops.Error{Code: ops.Internal, Details: ops.Details{Hook: "commit-msg"}}
	for err, want := range map[error]team.FailureKind{
		fmt.Errorf("run git: %w", gitcmd.ErrInterrupted): team.Interrupted,
		context.Canceled:                  team.Interrupted,
		context.DeadlineExceeded:          team.Unexpected,
		byHook:                            team.ProjectBlocked,
		ops.Refuse(ops.LeaseLost, "lost"): team.LeaseLost,
		ops.Refuse(ops.LaunchFailed, "no program"): team.WorkerUnusable,
		ops.Refuse(ops.DiskFull, "full"):           team.ProjectUnusable,
		errors.New("interrupted"):                  team.Unexpected,
	} {
		assert.Equal(t, want, team.FailureOf(err).Kind, "%v", err)
	}
}
