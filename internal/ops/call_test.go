package ops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/gitcmd"
	"lodestar/internal/state"
	"lodestar/internal/state/exchange"
	"lodestar/internal/testutil/gittest"
	"lodestar/internal/workspace"
	"lodestar/merge"
)

func TestMain(m *testing.M) {
	gittest.Isolate()
	os.Exit(m.Run())
}

func TestADerivedCallSharesAllButItsContextAndName(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	parent := NewCall(ctx, Env{Dir: gittest.Repo(t)}, "run")
	defer parent.Close()
	derived := parent.Uncancelled().Named("task.done")
	cancel()

	require.NoError(t, derived.OpenRepository())
	derived.Actor = new(state.Agent)
	derived.Actor.ID = "ada"
	derived.Warn("careful")
	derived.Suggest(derived.Command("status"))

	assert.NoError(t, derived.Ctx.Err())
	assert.Error(t, parent.Ctx.Err())
	assert.Equal(t, "task.done", derived.Event("", "finish").Op)
	assert.Equal(t, state.Event{Op: "run", Summary: "finish", Agent: "ada"}, parent.Event("", "finish"))
	assert.NotNil(t, parent.State)
	assert.Equal(t, []string{"careful"}, parent.Warnings)
	assert.Len(t, parent.Next, 1)
}

func TestAPanicBecomesAReply(t *testing.T) {
	op := Op[struct{}, int]{Info{Name: "sample"}, func(*Call, struct{}) (int, error) { panic("broken") }}
	reply := op.Do(t.Context(), Env{}, struct{}{})
	require.False(t, reply.OK)
	assert.Equal(t, Internal, reply.Error.Code)
	assert.Contains(t, reply.Error.Message, "broken")
}

func TestAWrappedErrorGetsTheCodeOfItsCause(t *testing.T) {
	for code, cause := range map[Code]error{
		Interrupted:   gitcmd.ErrInterrupted,
		DiskFull:      errors.Join(merge.ErrUnfinished, syscall.ENOSPC),
		Busy:          merge.ErrUnfinished,
		MergeConflict: &workspace.DivergedError{Branch: "b"},
		DirtyWorktree: &workspace.AbsorbError{Err: &merge.DirtyError{}},
		BaseMissing:   workspace.ErrNoTarget,
		Internal:      errors.New("unknown"),
	} {
		assert.Equal(t, code, Classify(fmt.Errorf("step: %w", cause)).Code, "%v", cause)
	}
}

func TestARefusalOfStateIsKnownByItsRefAndNotByItsWords(t *testing.T) {
	assert.True(t, refusedState(Classify(&exchange.RefusedError{Ref: state.PlanPrefix + "p"})))
	branch := &exchange.RefusedError{Ref: "refs/heads/main", Reason: "only " + state.RefPrefix + " is open"}
	assert.False(t, refusedState(Classify(branch)))
}

func TestAPageGoesOnAfterItsLastKeyAlthoughEntriesHaveGone(t *testing.T) {
	c := NewCall(t.Context(), Env{}, "task.list")
	key := func(entry string) string { return entry }
	first, cursor, err := CutPage(c, Page{Limit: new(2)}, []string{"a", "b", "c"}, key)
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b"}, first)

	rest, _, err := CutPage(c, Page{Cursor: cursor}, []string{"c", "d"}, key)
	require.NoError(t, err)
	assert.Equal(t, []string{"c", "d"}, rest)

	_, _, err = CutPage(c.Named("plan.list"), Page{Cursor: cursor}, nil, key)
	assert.True(t, HasCode(err, CursorInvalid))
}
