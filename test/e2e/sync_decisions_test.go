package e2e

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/gitstore"
	"lodestar/internal/gitcmd"
	"lodestar/internal/ops"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/state"
	"lodestar/internal/testutil/apptest"
	"lodestar/internal/testutil/gittest"
)

func TestALandingMeetsACheckFromAnotherClone(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ atomic, at string }{{"true", "verify"}, {"false", "verify"}, {"true", "done"}} {
		t.Run(c.at+" with atomic "+c.atomic, func(t *testing.T) {
			t.Parallel()
			s := startPlanOf(t, "a")
			hub := shareStartedPlan(s)
			gittest.Git(t, hub, "config", "receive.advertiseAtomic", c.atomic)
			dir := s.work("a", "--worktree")
			other := cloneHub(t, hub, hub, "bob")
			apptest.Do(t, other, "sync")
			apptest.Do(t, other, "config", "set", "checks", `[{name: new, at: [`+c.at+`], run: '! ls a.txt'}]`)
			apptest.Do(t, other, "sync")
			before := gittest.Git(t, hub, "for-each-ref", "refs/heads/lodestar/impl", "refs/heads/lodestar/moving")
			assert.Contains(t, refusal(t, ops.Untrusted, dir, doneAndVerify("a")...), "check new")
			after := gittest.Git(t, hub, "for-each-ref", "refs/heads/lodestar/impl", "refs/heads/lodestar/moving")
			assert.Equal(t, before, after)
			assert.Empty(t, s.landed())
		})
	}
}

func TestOnlyAPushThatReachedTheRemoteIsInDoubt(t *testing.T) {
	t.Parallel()
	hub, ada, _ := twoWithABranch(t)
	gittest.Git(t, ada, "remote", "set-url", "origin", hub+"-gone")
	assert.NotContains(t, refusal(t, ops.RemoteUnavailable, ada, "task", "claim", "t0"), "unknown")

	gittest.Git(t, ada, "remote", "set-url", "origin", hub)
	gittest.Git(t, ada, "config", "remote.origin.uploadpack", "false")
	hook(t, hub, "pre-receive", "kill -9 $PPID")
	assert.Contains(t, refusal(t, ops.RemoteUnavailable, ada, "task", "claim", "t0"), "unknown")
}

func TestSideRefsOfKilledPushesAreRemoved(t *testing.T) {
	t.Parallel()
	hub, ada, bob := twoWithABranch(t)
	gittest.Git(t, hub, "config", "receive.advertiseAtomic", "false")
	hook(t, hub, "update", `test "$1" != `+movedRef)
	won := moveOn(t, ada, "won")
	require.NoError(t, decideNote(t.Context(), origin(t, ada), "won", won))
	hook(t, hub, "update", "true")
	lost := moveOn(t, ada, "lost")
	neverSent := commitOn(t, ada, backlogRef, "a decision")
	side := "refs/heads/lodestar/moving/" + string(neverSent) + "/" + movedBranch
	gittest.Git(t, ada, "push", "origin", string(lost.New)+":"+side)

	require.NoError(t, decideNote(t.Context(), origin(t, bob), "next"))
	assert.Equal(t, string(won.New)+" commit\t"+movedRef, gittest.Git(t, hub, "for-each-ref", "refs/heads/lodestar"))
	assert.NotContains(t, gittest.Git(t, bob, "for-each-ref"), "moving")
}

func TestARiderWaitsUntilItIsReadyOrLetGo(t *testing.T) {
	t.Parallel()
	hub, ada, _ := twoWithABranch(t)
	queued, letGo, answer := make(chan struct{}), make(chan struct{}), make(chan error)
	ctx := state.WhenQueued(state.Riding(t.Context(), letGo), func() { close(queued) })
	remote := origin(t, ada)
	move := moveOn(t, ada, "work")
	var pending []gitstore.Hash
	go func() {
		answer <- remote.Decide(ctx, backlogRef, func(base gitstore.Hash) (state.Decision, error) {
			pending = append(pending, remote.Store.PendingTips[movedBranch])
			if len(pending) == 1 {
				return state.Decision{}, state.ErrNotYet
			}
			return noteOn(remote.Store, base, "rider")
		})
	}()
	<-queued
	require.NoError(t, decideNote(t.Context(), origin(t, ada), "pusher", move))
	assert.NotContains(t, gittest.Git(t, hub, "ls-tree", backlogRef), "note-rider")
	close(letGo)
	require.NoError(t, <-answer)
	assert.Contains(t, gittest.Git(t, hub, "ls-tree", backlogRef), "note-rider")
	assert.Equal(t, []gitstore.Hash{move.New, ""}, pending)
}

func noteOn(store *state.Store, base gitstore.Hash, name string) (state.Decision, error) {
	commit, err := store.Git.Build(base, func(tx *gitstore.Tx) error {
		tx.Put("note-"+name, []byte(name))
		return nil
	})
	return state.Decision{Commit: commit}, err
}

func TestAParcelGoesAlongButHoldsNoDecisionUp(t *testing.T) {
	t.Parallel()
	const ref = "refs/heads/lodestar/saved/backlog/t0"
	for _, atomic := range []string{"true", "false"} {
		hub, ada, _ := twoWithABranch(t)
		gittest.Git(t, hub, "config", "receive.advertiseAtomic", atomic)
		send := func(ctx context.Context, name string, commit gitstore.Hash) (warnings []string) {
			remote := origin(t, ada)
			require.NoError(t, remote.Decide(ctx, backlogRef, func(base gitstore.Hash) (state.Decision, error) {
				decision, err := noteOn(remote.Store, base, name)
				decision.Parcels = []state.Parcel{{Ref: ref, Commit: commit}}
				return decision, err
			}))
			assert.Contains(t, gittest.Git(t, hub, "ls-tree", backlogRef), "note-"+name)
			return remote.Report.Warnings
		}
		first := commitOn(t, ada, "HEAD", "first")
		assert.Empty(t, send(t.Context(), "sent", first))

		hook(t, hub, "update", `test "$1" != `+ref)
		assert.Len(t, send(t.Context(), "refused", commitOn(t, ada, string(first), "second")), 1)
		assert.Equal(t, string(first), gittest.Git(t, hub, "rev-parse", ref))

		hook(t, hub, "update", "true")
		assert.Empty(t, send(t.Context(), "removed", ""))
		assert.Empty(t, gittest.Git(t, hub, "for-each-ref", ref))
	}
}

func TestAResolvedConflictIsNotSaidToBeLeftOut(t *testing.T) {
	t.Parallel()
	s := startPlanOf(t, "a", "b")
	first, second := s.work("a", "--worktree"), s.work("b", "--worktree")
	gittest.Write(t, second, "a.txt", "mine\n")
	apptest.Do(t, first, doneAndVerify("a")...)
	refusal(t, ops.MergeConflict, second, doneAndVerify("b")...)
	require.Error(t, gitcmd.In(second).Run(t.Context(), "merge", "--no-edit", "lodestar/impl/p"))
	gittest.Write(t, second, "a.txt", "mine\n")
	reply := apptest.Try[tasks.TaskDoneResult](second, doneAndVerify("b")...)
	require.Nil(t, reply.Error)
	assert.NotContains(t, strings.Join(reply.Warnings, "\n"), "left out")
	assert.Equal(t, "mine", s.git("show", "lodestar/impl/p:a.txt"))
}
