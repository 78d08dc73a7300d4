package gitstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lodestar/internal/failpoint"
	"lodestar/internal/gitcmd"
	"lodestar/internal/testutil/gittest"
)

const (
	prefix = "refs/lodestar/"
	ref    = prefix + "plans/a"
)

var epoch = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

// TestMain doubles as the child process of tests that need a real one.
func TestMain(m *testing.M) {
	gittest.Isolate()
	failpoint.Enable()
	if action := os.Getenv("GITSTORE_TEST_CHILD"); action != "" {
		if err := childMain(strings.Fields(action)); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

func childMain(args []string) error {
	ctx := context.Background()
	s, err := Open("")
	if err != nil {
		return err
	}
	switch args[0] {
	case "count": // prints each value that was acknowledged
		for n, _ := strconv.Atoi(args[1]); n > 0 && err == nil; n-- {
			var value int
			_, err = s.Update(ctx, ref, increment(&value))
			if err == nil {
				fmt.Println(value)
			}
		}
	case "bulk":
		_, err = s.Update(ctx, ref, bulk("bulk", 150))
	case "pack":
		_, err = s.Pack(ctx, prefix)
	case "hold":
		_, err = s.Lock(ctx, args[1])
		if err == nil {
			fmt.Println("held")
			_, err = os.Stdin.Read(make([]byte, 1))
		}
	case "readonly":
		err = expectReadOnly(ctx, s)
	}
	return errors.Join(err, s.Close())
}

func expectReadOnly(ctx context.Context, s *Store) error {
	tip, err := s.Resolve(ref)
	if err != nil {
		return err
	}
	if err := s.View(ref, func(v *Snapshot) error { _, err := v.Read("count"); return err }); err != nil {
		return err
	}
	_, updateErr := s.Update(ctx, ref, put("new", "x"))
	_, otherErr := s.Update(ctx, prefix+"other", put("new", "x"))
	_, buildErr := s.Build(tip, put("new", "x"))
	_, bulkErr := s.Build(tip, bulk("bulk", 150))
	_, packErr := s.Pack(ctx, prefix)
	for i, err := range []error{updateErr, otherErr, buildErr, bulkErr, packErr, s.SetRef(ctx, ref, tip, "")} {
		if !errors.Is(err, ErrReadOnly) {
			return errors.Join(fmt.Errorf("write %d is not ErrReadOnly", i), err)
		}
	}
	return nil
}

// repo is a store with the directory that it was opened in.
type repo struct {
	*Store
	t   testing.TB
	dir string
}

// open opens dir with a back end, "" being the automatic choice, and has git check the repository after the test.
func open(t testing.TB, dir, backend string) repo {
	t.Helper()
	r := openUnchecked(t, dir, backend)
	t.Cleanup(r.fsck)
	return r
}

func openUnchecked(t testing.TB, dir, backend string) repo {
	t.Helper()
	s, err := Open(dir)
	require.NoError(t, err)
	if backend == "git" {
		s.backend = newGitBackend(s)
	}
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return repo{s, t, dir}
}

// eachBackend runs a test in parallel in a new repository for each back end.
func eachBackend(t *testing.T, test func(*testing.T, repo)) {
	t.Parallel()
	eachBackendInTurn(t, func(t *testing.T, r repo) {
		t.Parallel()
		test(t, r)
	})
}

// eachBackendInTurn is for tests that change what the whole process shares.
func eachBackendInTurn(t *testing.T, test func(*testing.T, repo)) {
	for _, backend := range []string{"native", "git"} {
		t.Run(backend, func(t *testing.T) { test(t, open(t, filesRepo(t), backend)) })
	}
}

// filesRepo makes a repository that the native back end takes, whatever git's defaults are.
func filesRepo(t testing.TB) string {
	args := []string{"--object-format=sha1"}
	if hasReftable() {
		args = append(args, "--ref-format=files")
	}
	return gittest.Repo(t, args...)
}

func hasReftable() bool {
	usage, _ := gitcmd.In("").Line(context.Background(), "init", "-h")
	return strings.Contains(usage, "ref-format")
}

func (r repo) fsck() {
	out, err := gitcmd.State(r.CommonDir()).Command(context.Background(), "fsck", "--strict", "--no-dangling").CombinedOutput()
	require.NoError(r.t, err, "%s", out)
	require.NotRegexp(r.t, "error|warning|bad", string(out))
}

func (r repo) git(args ...string) string {
	r.t.Helper()
	return gittest.Git(r.t, r.dir, args...)
}

func (r repo) update(fn func(*Tx) error) Hash {
	r.t.Helper()
	h, err := r.Update(r.t.Context(), ref, fn)
	require.NoError(r.t, err)
	return h
}

func (r repo) build(base Hash, fn func(*Tx) error) Hash {
	r.t.Helper()
	h, err := r.Build(base, fn)
	require.NoError(r.t, err)
	return h
}

func (r repo) read(path string) (text string) {
	r.t.Helper()
	require.NoError(r.t, r.View(ref, func(v *Snapshot) error {
		data, err := v.Read(path)
		text = string(data)
		return err
	}))
	return text
}

func (r repo) log(tip, stop Hash) (hashes []Hash) {
	r.t.Helper()
	for c, err := range r.Log(tip, stop) {
		require.NoError(r.t, err)
		hashes = append(hashes, c.Hash)
	}
	return hashes
}

// child prepares a process that runs childMain in the repository.
func (r repo) child(action string, env ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(r.t, err)
	cmd := exec.Command(self)
	cmd.Dir = r.dir
	cmd.Env = append(os.Environ(), "GITSTORE_TEST_CHILD="+action, "LODESTAR_BACKEND="+r.Backend(), "GORACE=atexit_sleep_ms=0")
	cmd.Env = append(cmd.Env, env...)
	return cmd
}

// listing describes every file in the repository, to show that nothing was written.
func (r repo) listing() (files []string) {
	require.NoError(r.t, filepath.Walk(r.CommonDir(), func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			files = append(files, fmt.Sprint(path, info.Size(), info.ModTime()))
		}
		return err
	}))
	return files
}

func (r repo) glob(pattern string) []string {
	names, err := fs.Glob(os.DirFS(r.CommonDir()), pattern)
	require.NoError(r.t, err)
	for i, name := range names {
		names[i] = filepath.Join(r.CommonDir(), name)
	}
	return names
}

// put writes pairs of path and content.
func put(pairs ...string) func(*Tx) error {
	return func(tx *Tx) error {
		for i := 0; i < len(pairs); i += 2 {
			tx.Put(pairs[i], []byte(pairs[i+1]))
		}
		tx.Describe("ada", epoch, "put")
		return nil
	}
}

func increment(value *int) func(*Tx) error {
	return func(tx *Tx) error {
		data, err := tx.Read("count")
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		*value, _ = strconv.Atoi(string(data))
		*value++
		tx.Put("count", []byte(strconv.Itoa(*value)))
		return nil
	}
}

func bulk(dir string, n int) func(*Tx) error {
	return func(tx *Tx) error {
		for i := range n {
			tx.Put(fmt.Sprintf("%s/%02x/%d.yaml", dir, i%256, i), []byte(record(dir, i)))
		}
		return nil
	}
}

func record(kind string, i int) string {
	return fmt.Sprintf("id: %s-%d\n", kind, i) + strings.Repeat("description: \"Something to do\"\n", i%20)
}
