package state

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/gitstore"
	"lodestar/internal/settings"
	"lodestar/internal/testutil/gittest"
	"lodestar/plan"
)

const inspectedRef = PlanPrefix + plan.BacklogID

// inspected returns a store whose backlog has a chain of three tasks, and the commit after each.
func inspected(t testing.TB) (*Store, []gitstore.Hash) {
	t.Helper()
	git, err := gitstore.Open(gittest.Repo(t))
	require.NoError(t, err)
	t.Cleanup(func() { _ = git.Close() })
	s := New(git)
	require.NoError(t, s.UpdateSettings(t.Context(), Event{}, func(*settings.Settings) error { return nil }))
	var tips []gitstore.Hash
	var before []string
	for _, id := range []string{"a", "b", "c"} {
		require.NoError(t, s.UpdatePlan(t.Context(), plan.BacklogID, func(p *Plan) error {
			return p.Add(&plan.Task{ID: id, Title: id, DependsOn: before, Progress: plan.Progress{Status: plan.Ready}})
		}))
		tip, err := s.Tip(inspectedRef)
		require.NoError(t, err)
		tips, before = append(tips, tip), []string{id}
	}
	return s, tips
}

func tampered(t *testing.T, s *Store, base gitstore.Hash, files map[string]string) gitstore.Hash {
	t.Helper()
	commit, err := s.Git.Build(base, func(tx *gitstore.Tx) error {
		for file, text := range files {
			tx.Delete(file)
			if text != "" {
				tx.Put(file, []byte(text))
			}
		}
		return nil
	})
	require.NoError(t, err)
	return commit
}

func TestInspectNamesEachFault(t *testing.T) {
	t.Parallel()
	s, tips := inspected(t)
	tip := tips[2]
	task := func(id, progress string) string { return fmt.Sprintf("id: %s\nprogress: {%s}\n", id, progress) }
	post := sharded("threads", "a") + "/m1"
	for name, c := range map[string]struct {
		files map[string]string
		path  string
	}{
		"no format":      {map[string]string{formatFile: ""}, formatFile},
		"no plan":        {map[string]string{planFile: ""}, planFile},
		"not YAML":       {map[string]string{taskPath("a"): "{"}, taskPath("a")},
		"status":         {map[string]string{taskPath("a"): task("a", "status: odd")}, taskPath("a")},
		"option":         {map[string]string{taskPath("a"): task("a", "status: done, commit: --all")}, taskPath("a")},
		"another's file": {map[string]string{taskPath("a"): task("b", "status: ready")}, taskPath("a")},
		"wrong shard":    {map[string]string{"tasks/zz/d.yaml": task("d", "status: ready")}, "tasks/zz/d.yaml"},
		"case":           {map[string]string{taskPath("A"): task("A", "status: ready")}, taskPath("a")},
		"control code":   {map[string]string{"a\x1bb": "x"}, "a\x1bb"},
		"post":           {map[string]string{post + ".yaml": "- 1", post + ".txt": "x"}, post + ".yaml"},
		"no body":        {map[string]string{post + ".yaml": "id: m1"}, post + ".txt"},
		"large body":     {map[string]string{post + ".yaml": "id: m1", post + ".txt": strings.Repeat("x", maxBodyBytes+1)}, post + ".txt"},
	} {
		commit := tampered(t, s, tip, c.files)
		for _, good := range []gitstore.Hash{"", tip} {
			problems := s.inspectSince(inspectedRef, commit, good)
			require.Len(t, problems, 1, name)
			damage, ok := errors.AsType[*DamagedError](problems[0])
			require.True(t, ok, "%s: %v", name, problems[0])
			require.Equal(t, c.path, damage.Path, name)
		}
	}

	require.Empty(t, s.Inspect(inspectedRef, tampered(t, s, tip, map[string]string{"later/file": "{", post + ".yaml": "id: m1", post + ".txt": "x"})))
	require.Equal(t, []error{&NewerError{inspectedRef, 2}}, s.Inspect(inspectedRef, tampered(t, s, tip, map[string]string{formatFile: "2\n", planFile: "{"})))
	for _, ref := range []string{PlanPrefix + "other", PlanPrefix + "nul", AgentPrefix + "ada-123456", ConfigRef} {
		require.ErrorAs(t, errors.Join(s.Inspect(ref, tip)...), new(*DamagedError), ref)
	}
}

func TestInspectTellsAStaleIndexFromAWrongOne(t *testing.T) {
	t.Parallel()
	s, tips := inspected(t)
	stale := tampered(t, s, tips[2], map[string]string{taskPath("a"): "id: a\nprogress: {status: verified}\n"})
	require.NoError(t, s.UpdatePlan(t.Context(), plan.BacklogID, func(p *Plan) error {
		b, err := p.Task("b")
		if err != nil {
			return err
		}
		lie := *b
		lie.Progress.Status = plan.Verified
		_, err = p.Graph.Put(&lie)
		return err
	}))
	wrong, err := s.Tip(inspectedRef)
	require.NoError(t, err)
	for _, good := range []gitstore.Hash{"", tips[0], tips[2]} {
		require.Equal(t, []error{&IndexError{inspectedRef, true}}, s.inspectSince(inspectedRef, stale, good))
		require.Equal(t, []error{&IndexError{inspectedRef, false}}, s.inspectSince(inspectedRef, wrong, good))
	}

	_, err = s.Repair(t.Context(), inspectedRef, Event{})
	require.NoError(t, err)
	mended, err := s.Tip(inspectedRef)
	require.NoError(t, err)
	require.Empty(t, s.Inspect(inspectedRef, mended))
}

func TestInspectSinceDerivesTheIndexFromTheChangesAlone(t *testing.T) {
	t.Parallel()
	s, tips := inspected(t)
	for _, good := range tips {
		for _, commit := range tips {
			require.Empty(t, s.inspectSince(inspectedRef, commit, good))
			tree, changes, err := s.changesSince(inspectedRef, commit, good)
			require.NoError(t, err)
			same, err := s.sameIndex(tree, good, func(p *Plan) error { return p.catchUp(tree, changes) })
			require.NoError(t, err)
			require.True(t, same)
		}
	}
}

// Fetched state can hold anything, and Inspect is the first to read it.
func FuzzInspect(f *testing.F) {
	s, tips := inspected(f)
	files := []string{formatFile, planFile, summaryFile, taskPath("b"), shardDir(tasksDir, shardOf("b")) + shardFile}
	sound, err := s.Git.At(tips[2])
	require.NoError(f, err)
	for i, file := range files {
		data, err := sound.Read(file)
		require.NoError(f, err)
		f.Add(uint8(i), string(data))
		f.Add(uint8(i), string(data[:len(data)/2]))
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		commit := tampered(t, s, tips[2], map[string]string{files[int(which)%len(files)]: text})
		whole := s.Inspect(inspectedRef, commit)
		require.Equal(t, len(whole), len(s.inspectSince(inspectedRef, commit, tips[2])))
		for _, problem := range whole {
			require.Contains(t, []string{"*state.DamagedError", "*state.IndexError", "*state.NewerError"}, fmt.Sprintf("%T", problem), problem)
		}
	})
}

func TestOneOfManyWritersIsToldToPack(t *testing.T) {
	t.Parallel()
	s, _ := inspected(t)
	for i := range 10 { // git judges all loose objects by this one directory
		gittest.Write(t, s.Git.CommonDir(), fmt.Sprintf("objects/17/%038d", i), "")
	}
	gittest.Git(t, s.Git.WorkTree(), "config", "lodestar.autoGC", "false")
	require.False(t, s.UpkeepDue())
	gittest.Git(t, s.Git.WorkTree(), "config", "lodestar.autoGC", "true")

	answers, told := make(chan bool), 0
	for range 32 {
		go func() { answers <- New(s.Git).UpkeepDue() }()
	}
	for range 32 {
		if <-answers {
			told++
		}
	}
	require.Equal(t, 1, told)

	packed, err := s.Collect(t.Context(), false)
	require.NoError(t, err)
	require.Positive(t, packed.Objects)
	require.NoFileExists(t, s.upkeepMark())
	require.False(t, s.UpkeepDue(), "objects that are not ours must not keep packing due")
}
