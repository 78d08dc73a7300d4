package state

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lodestar/lease"
	"lodestar/plan"
)

func FuzzShard(f *testing.F) {
	whole := encodeShard([]*plan.Node{{
		ID: "a", Title: "A", Stored: plan.Ready, Priority: -1, Parent: "p", DependsOn: []string{"b", "c"}, OwnWork: true,
		Derived: plan.Derived{Children: []string{"d"}, Closure: plan.Done, Gated: true, Chain: 300},
	}})
	for end := range len(whole) + 1 {
		f.Add(whole[:end])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		nodes, err := decodeShard(data)
		if err != nil {
			require.NotEqual(t, whole, data)
			return
		}
		again, err := decodeShard(encodeShard(nodes))
		require.NoError(t, err)
		require.Equal(t, nodes, again)
	})
}

func FuzzSummary(f *testing.F) {
	seed := summary{tasks: "abc", leases: []TaskLease{{Task: "a", Locks: []string{"src"}, Lease: lease.New("L1", "ada", time.Unix(1, 0), time.Minute)}}}
	seed.stats[7] = shardStats{byStatus: [len(statusCodes)]int{2: 1}, free: true, first: plan.Rank{Priority: 100}}
	whole := seed.encode()
	f.Add(whole)
	f.Add(whole[:len(whole)-1])
	f.Add([]byte("\x00\x02"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second summary
		if !first.decode(data) {
			require.NotEqual(t, whole, data)
			return
		}
		require.True(t, second.decode(first.encode()))
		require.Equal(t, first, second)
	})
}
