package gitstore

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lodestar/internal/testutil/gittest"
)

// claim makes six objects: a record, a summary, three trees and a commit.
func claim(i int) func(*Tx) error {
	task := i * 7919 % 10000
	return func(tx *Tx) error {
		path := fmt.Sprintf("tasks/%02x/%d.yaml", task%256, task)
		data, err := tx.Read(path)
		tx.Put(path, fmt.Appendf(data, "lease: %d\n", i))
		tx.Put("index", fmt.Appendf(nil, "claimed: %d\n", i))
		tx.Describe("ada", epoch, fmt.Sprintf("claim %d (ada)\n\nLodestar-Op: task.claim\nLodestar-Task: %[1]d\n", task))
		return err
	}
}

func planRepo(b *testing.B) repo {
	r := openUnchecked(b, filesRepo(b), "")
	r.update(bulk("tasks", 10000))
	return r
}

// cold times work on a newly opened store, as each command has.
func cold(b *testing.B, dir string, work func(s *Store, i int) error) {
	for i := 0; b.Loop(); i++ {
		s, err := Open(dir)
		require.NoError(b, err)
		require.NoError(b, work(s, i))
		require.NoError(b, s.Close())
	}
}

func BenchmarkUpdate(b *testing.B) {
	for _, variant := range []string{"native", "unsynced", "git"} {
		b.Run(variant, func(b *testing.B) {
			r := planRepo(b)
			b.Setenv("LODESTAR_BACKEND", variant)
			cold(b, r.dir, func(s *Store, i int) error {
				s.policy.Sync = variant != "unsynced"
				_, err := s.Update(b.Context(), ref, claim(i))
				return err
			})
		})
	}
}

func BenchmarkView(b *testing.B) {
	r := planRepo(b)
	view := func(b *testing.B) {
		cold(b, r.dir, func(s *Store, _ int) error {
			return s.View(ref, func(v *Snapshot) error { _, err := v.Read("tasks/07/7.yaml"); return err })
		})
	}
	b.Run("small", view)

	r.update(bulk("filler", 500000))
	tip := r.update(bulk("tasks", 10001))
	var packed strings.Builder
	packed.WriteString("# pack-refs with: sorted \n")
	for i := range 100000 {
		fmt.Fprintf(&packed, "%s refs/heads/%06d\n", tip, i)
	}
	gittest.Write(b, r.CommonDir(), "packed-refs", fmt.Sprintf("%s%s %s\n", &packed, tip, ref))
	require.NoError(b, os.Remove(r.glob(ref)[0]))
	b.Run("large", view)
}

func BenchmarkTenThousandFiles(b *testing.B) {
	cold(b, filesRepo(b), func(s *Store, i int) error {
		_, err := s.Update(b.Context(), ref, bulk(fmt.Sprint("run", i), 10000))
		return err
	})
}

func BenchmarkPack(b *testing.B) {
	const commits = 340
	r := planRepo(b)
	size := func() (total int64) {
		for _, path := range r.glob("objects/pack/*") {
			info, err := os.Stat(path)
			require.NoError(b, err)
			total += info.Size()
		}
		return total
	}
	r.pack()
	before, done := size(), 0
	for b.Loop() {
		b.StopTimer()
		for range commits {
			r.update(claim(done))
			done++
		}
		b.StartTimer()
		r.pack()
	}
	b.ReportMetric(float64(size()-before)/float64(done), "B/commit")
}
