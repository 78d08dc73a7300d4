package lease_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"lodestar/lease"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

func TestExpiry(t *testing.T) {
	l := lease.New("L1", "ada", noon, time.Minute)
	assert.True(t, l.Live(noon.Add(time.Minute-1)))
	assert.False(t, l.Live(noon.Add(time.Minute)))
	assert.False(t, (*lease.Lease)(nil).Live(noon))
	assert.False(t, l.HalfSpent(noon.Add(29*time.Second)))
	assert.True(t, l.HalfSpent(noon.Add(30*time.Second)))

	l.Extend(noon.Add(-time.Hour))
	assert.Equal(t, noon.Add(time.Minute), l.Expires, "a clock that went back shortens nothing")
	l.Extend(noon.Add(time.Hour))
	assert.Equal(t, noon.Add(61*time.Minute), l.Expires)
	l.Resize(noon, time.Second)
	assert.Equal(t, noon.Add(time.Second), l.Expires)
}

func TestFenceSaysWhy(t *testing.T) {
	var slot lease.Slot
	require.NoError(t, slot.Grant(lease.New("L1", "ada", noon, time.Minute)))
	assert.ErrorIs(t, slot.Fence("bob", ""), lease.ErrNotHolder)
	assert.ErrorIs(t, slot.Fence("bob", "L1"), lease.ErrNotHolder)

	require.NoError(t, slot.Grant(lease.New("L2", "bob", noon.Add(time.Hour), time.Minute)))
	assert.ErrorIs(t, slot.Fence("ada", ""), lease.ErrLost)
	slot.Release()
	assert.ErrorIs(t, slot.Fence("bob", ""), lease.ErrNotHolder)

	require.NoError(t, slot.Grant(lease.New("L3", "ada", noon.Add(time.Hour), time.Minute)))
	assert.ErrorIs(t, slot.Fence("ada", ""), lease.ErrNeedsID)
	assert.NoError(t, slot.Fence("ada", "L3"))
}

// process is what one claimant remembers, with what became of its lease.
type process struct {
	lease.Lease
	lost, gaveUp bool
}

// history models a slot by keeping every lease that was ever granted.
type history []*process

func (h history) holder() *process {
	if len(h) == 0 || h[len(h)-1].lost || h[len(h)-1].gaveUp {
		return nil
	}
	return h[len(h)-1]
}

func (h history) everLost(agent string) bool {
	for _, p := range h {
		if p.Agent == agent && p.lost {
			return true
		}
	}
	return false
}

func TestOnlyTheHolderWrites(t *testing.T) {
	agents := []string{"ada", "bob", "cy"}
	rapid.Check(t, func(t *rapid.T) {
		var slot lease.Slot
		var model history
		now := noon
		t.Repeat(map[string]func(*rapid.T){
			"move the clock": func(t *rapid.T) {
				now = now.Add(time.Duration(rapid.IntRange(-3, 10).Draw(t, "minutes")) * time.Minute)
			},
			"grant": func(t *rapid.T) {
				l := lease.New(fmt.Sprint("L", len(model)), rapid.SampledFrom(agents).Draw(t, "agent"), now, 5*time.Minute)
				err, holder := slot.Grant(l), model.holder()
				if holder != nil && now.Before(holder.Expires) {
					require.Equal(t, &lease.HeldError{Lease: holder.Lease}, err)
					return
				}
				require.NoError(t, err)
				if holder != nil {
					holder.lost = true
				}
				model = append(model, &process{Lease: l})
			},
			"extend": func(*rapid.T) {
				if holder := model.holder(); holder != nil {
					slot.Lease.Extend(now)
					if now.Add(holder.TTL).After(holder.Expires) {
						holder.Expires = now.Add(holder.TTL)
					}
				}
			},
			"release": func(*rapid.T) {
				slot.Release()
				if model.holder() != nil {
					model.holder().gaveUp = true
				}
			},
			"revoke": func(*rapid.T) {
				slot.Revoke()
				if model.holder() != nil {
					model.holder().lost = true
				}
			},
			"": func(t *rapid.T) {
				holder := model.holder()
				for i, p := range model {
					require.Equal(t, p == holder, slot.Fence(p.Agent, p.ID) == nil)
					require.Equal(t, p == holder, slot.Fence("", p.ID) == nil)
					require.Equal(t, p.gaveUp && i == len(model)-1, slot.GaveUp(p.Agent, p.ID))
					if p.lost {
						require.Error(t, slot.Fence(p.Agent, ""), "a replaced holder wrote by leaving its lease out")
						require.False(t, slot.GaveUp(p.Agent, ""))
					}
				}
				for _, agent := range agents {
					require.Equal(t, holder != nil && holder.Agent == agent && !model.everLost(agent), slot.Fence(agent, "") == nil)
				}
				require.LessOrEqual(t, len(slot.Past), 2*len(agents))
			},
		})
	})
}
