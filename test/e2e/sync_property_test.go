//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/gitstore"
	"lodestar/internal/ops"
	"lodestar/internal/ops/admin"
	"lodestar/internal/ops/landings"
	"lodestar/internal/ops/messages"
	"lodestar/internal/ops/tasks"
	"lodestar/internal/state"
	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
)

// fleet is several clones in local mode, with a record of what must outlast any order of syncs.
type fleet struct {
	*testing.T
	random *rand.Rand
	clones []*member
	made   int
	// These hold the marks of the tasks that were made, done, and taken back.
	created, finished, reopened map[string]bool
	// posts maps the text of each post to the mark of its task, and mail lists the texts sent to the reader.
	posts map[string]string
	mail  []string
}

// member is one clone. It follows the inbox of one agent and the backlog's log, a little at a time.
type member struct {
	dir, agent             string
	inboxCursor, logCursor string
	mail, events           []string
}

// try runs an operation in-process. A rule may refuse it, but nothing may break.
func try[Req, Res any](f *fleet, m *member, op *ops.Op[Req, Res], req Req) *Res {
	f.Helper()
	reply := op.Do(f.Context(), ops.Env{Dir: m.dir, Agent: m.agent}, req)
	f.Logf("%s: %s %+v: %v", m.agent, op.Name, req, reply.Error)
	if !reply.OK {
		require.Contains(f, []int{2, 3, 4}, reply.Error.Code.Exit(), reply.Error.Message)
	}
	return reply.Data
}

func insist[Req, Res any](f *fleet, m *member, op *ops.Op[Req, Res], req Req) Res {
	f.Helper()
	res := try(f, m, op, req)
	require.NotNil(f, res, op.Name)
	return *res
}

// TestClonesConverge runs two seeds, or as many as SYNC_SEEDS says.
func TestClonesConverge(t *testing.T) {
	t.Parallel()
	for _, seed := range syncSeeds(2) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			f := &fleet{
				T: t, random: rand.New(rand.NewPCG(seed, 0)), posts: map[string]string{},
				created: map[string]bool{}, finished: map[string]bool{}, reopened: map[string]bool{},
			}
			hub := newHub(t)
			for _, name := range []string{"ada", "bob", "cy"} {
				f.clones = append(f.clones, &member{dir: cloneHub(t, hub, hub, name), agent: name})
			}
			// Clones also pull from each other, which makes histories cross.
			for _, m := range f.clones {
				for _, other := range f.clones {
					gittest.Git(t, m.dir, "remote", "add", other.agent, other.dir)
				}
			}
			for range 200 {
				f.step(f.clones[f.random.IntN(len(f.clones))])
			}
			f.settle()
			f.checkOutcome()
		})
	}
}

func (f *fleet) step(m *member) {
	listed := insist(f, m, &tasks.TaskList, tasks.TaskListRequest{Page: ops.Page{Limit: new(0)}}).Tasks
	f.made++
	text, kind := fmt.Sprint("text", f.made), f.random.IntN(20)
	if len(listed) == 0 || kind < 2 {
		// Ids are few, so that clones clash, and a label tells a task from its namesakes.
		req := tasks.TaskCreateRequest{ID: fmt.Sprint("t", f.random.IntN(8)), Title: text, TaskFields: tasks.TaskFields{Labels: []string{text}}}
		if try(f, m, &tasks.TaskCreate, req) != nil {
			f.created[text] = true
		}
		return
	}
	task, other := listed[f.random.IntN(len(listed))], listed[f.random.IntN(len(listed))]
	named, mark := ops.TaskRequest{Task: task.ID}, task.Labels[0]
	switch kind {
	case 2, 3:
		try(f, m, &tasks.TaskClaim, tasks.TaskClaimRequest{Task: task.ID})
	case 4, 5:
		try(f, m, &tasks.TaskClaim, tasks.TaskClaimRequest{Task: task.ID})
		if try(f, m, &landings.TaskDone, landings.TaskDoneRequest{HolderRequest: ops.HolderRequest{TaskRequest: named}, Verify: kind == 5}) != nil {
			f.finished[mark] = true
		}
	case 6:
		try(f, m, &tasks.TaskRelease, tasks.TaskReleaseRequest{HolderRequest: ops.HolderRequest{TaskRequest: named}, Force: true})
	case 7:
		// Reopening overrules finished work, and so does cancelling work that one has seen.
		op := []*ops.Op[tasks.TaskReasonRequest, tasks.TaskDoneResult]{&tasks.TaskReopen, &tasks.TaskCancel}[f.random.IntN(2)]
		if try(f, m, op, tasks.TaskReasonRequest{TaskRequest: named}) != nil && (task.Status == plan.Done || task.Status.Closed()) {
			f.reopened[mark] = true
		}
	case 8:
		try(f, m, &tasks.TaskUpdate, tasks.TaskUpdateRequest{TaskRequest: named, Title: &text})
	case 9:
		try(f, m, &tasks.TaskUpdate, tasks.TaskUpdateRequest{TaskRequest: named, TaskFields: tasks.TaskFields{DependsOn: []string{other.ID}}})
	case 10, 11:
		insist(f, m, &messages.MsgSend, messages.MsgSendRequest{To: "task:" + task.ID, Text: text})
		f.posts[text] = mark
	case 12, 13:
		if try(f, m, &messages.MsgSend, messages.MsgSendRequest{To: "agent:ada", Text: text}) != nil {
			f.mail = append(f.mail, text)
		}
	case 14, 15:
		f.read(m, 2)
	case 16:
		peer := f.clones[f.random.IntN(len(f.clones))]
		insist(f, m, &admin.Sync, admin.SyncRequest{Remote: peer.agent, Pull: true})
	default:
		insist(f, m, &admin.Sync, admin.SyncRequest{Pull: kind == 17})
	}
}

// read goes on from a member's cursors, by up to limit entries.
func (f *fleet) read(m *member, limit int) {
	if page := try(f, &member{dir: m.dir, agent: "ada"}, &messages.MsgInbox, messages.MsgInboxRequest{Feed: messages.Feed{Since: m.inboxCursor, Limit: &limit}, All: true}); page != nil {
		for _, message := range page.Messages {
			m.mail = append(m.mail, message.Text)
		}
		m.inboxCursor = page.Cursor
		if m.agent == "ada" {
			insist(f, m, &messages.MsgAck, messages.MsgAckRequest{Cursor: page.Cursor})
		}
	}
	if m.logCursor == "" {
		limit = 0 // without a cursor, a limit gives the latest events
	}
	page := insist(f, m, &messages.Log, messages.LogRequest{Plan: plan.BacklogID, Feed: messages.Feed{Since: m.logCursor, Limit: &limit}})
	for _, event := range page.Events {
		m.events = append(m.events, event.Commit)
	}
	m.logCursor = page.Cursor
}

// settle checks that the order of a join does not matter, and then syncs every clone twice.
func (f *fleet) settle() {
	first := f.clones[0]
	git, err := gitstore.Open(first.dir)
	require.NoError(f, err)
	defer func() { _ = git.Close() }()
	store := state.New(git)
	ours := gitstore.Hash(gittest.Git(f, first.dir, "rev-parse", backlogRef))
	for _, m := range f.clones[1:] {
		gittest.Git(f, first.dir, "fetch", "-q", m.dir, backlogRef)
		theirs := gitstore.Hash(gittest.Git(f, m.dir, "rev-parse", backlogRef))
		var trees []string
		for _, pair := range [][2]gitstore.Hash{{ours, theirs}, {theirs, ours}} {
			joined, err := store.MergeHistories(f.Context(), backlogRef, pair[0], pair[1])
			require.NoError(f, err)
			require.Empty(f, store.Inspect(backlogRef, joined))
			trees = append(trees, gittest.Git(f, first.dir, "rev-parse", string(joined)+"^{tree}"))
		}
		require.Equal(f, trees[0], trees[1])
	}
	for range 2 {
		for _, i := range f.random.Perm(len(f.clones)) {
			insist(f, f.clones[i], &admin.Sync, admin.SyncRequest{})
		}
	}
}

func (f *fleet) checkOutcome() {
	first := f.clones[0]
	refs := gittest.Git(f, first.dir, "for-each-ref", state.RefPrefix)
	for _, m := range f.clones {
		require.Equal(f, refs, gittest.Git(f, m.dir, "for-each-ref", state.RefPrefix))
	}
	all := insist(f, first, &messages.Log, messages.LogRequest{Plan: plan.BacklogID, Feed: messages.Feed{Limit: new(0)}}).Events
	for _, m := range f.clones {
		f.read(m, 0)
		require.ElementsMatch(f, f.mail, m.mail)
		require.Len(f, m.events, len(all))
		require.Len(f, slices.Compact(slices.Sorted(slices.Values(m.events))), len(all))
	}
	posts, marks := map[string]string{}, map[string]bool{}
	for _, task := range insist(f, first, &tasks.TaskList, tasks.TaskListRequest{Page: ops.Page{Limit: new(0)}}).Tasks {
		mark := task.Labels[0]
		require.False(f, marks[mark], "%s is there twice", mark)
		marks[mark] = true
		if f.finished[mark] && !f.reopened[mark] {
			require.Contains(f, []plan.Status{plan.Done, plan.Verified}, task.Status, task.ID)
		}
		thread := messages.MsgThreadRequest{TaskRequest: ops.TaskRequest{Task: task.ID}, Feed: messages.Feed{Limit: new(0)}}
		for _, post := range insist(f, first, &messages.MsgThread, thread).Messages {
			require.Empty(f, posts[post.Text])
			posts[post.Text] = mark
		}
	}
	require.Equal(f, f.posts, posts)
	require.Equal(f, f.created, marks)
}
