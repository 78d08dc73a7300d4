package admin_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lodestar/internal/failpoint"
	"lodestar/internal/ops"
	"lodestar/internal/ops/admin"
	"lodestar/internal/testutil/opstest"
)

func TestARefusedSettingChangesNothing(t *testing.T) {
	t.Parallel()
	person := opstest.New(t)
	opstest.Do(person, &admin.ConfigSet, admin.ConfigSetRequest{Key: "lease.ttl", Value: "20m"})
	for _, bad := range []admin.ConfigSetRequest{{Key: "lease.ttl", Value: "soon"}, {Key: "unknown", Value: "1"}} {
		opstest.Refused(person, ops.InvalidInput, &admin.ConfigSet, bad)
	}
	assert.Equal(t, "20m", opstest.Do(person, &admin.ConfigGet, admin.ConfigGetRequest{Key: "lease.ttl"}).Value)
}

func TestUninstallRemovesStateOnlyWhenConfirmedAndKeepsBranches(t *testing.T) {
	t.Parallel()
	person := opstest.New(t, "ada")
	person.StartPlan("p", "# Plan\n### Step 1: One\n")
	opstest.Refused(person, ops.Usage, &admin.Uninstall, admin.UninstallRequest{})
	assert.True(t, opstest.Do(person, &admin.Doctor, admin.DoctorRequest{}).Healthy)

	require.True(t, opstest.Do(person, &admin.Uninstall, admin.UninstallRequest{Yes: true}).Removed)
	left := opstest.Do(person, &admin.Uninstall, admin.UninstallRequest{DryRun: true})
	assert.Empty(t, left.Refs)
	assert.Len(t, left.KeptBranches, 1)
}

func TestUpkeepEmptiesTheTrash(t *testing.T) {
	t.Parallel()
	person := opstest.New(t)
	left := filepath.Join(person.Dir, ".git", "lodestar", "trash", "left")
	require.NoError(t, os.MkdirAll(filepath.Join(left, "src"), 0o777))
	opstest.Do(person, &admin.GC, admin.GCRequest{Auto: true})
	assert.NoDirExists(t, left)
}

func TestUpkeepLeavesNothingAfterAnUninstallWhileItDeletes(t *testing.T) {
	person := opstest.New(t)
	local := filepath.Join(person.Dir, ".git", "lodestar")
	defer failpoint.Set("worktree.emptying-trash", func() error { return os.RemoveAll(local) })()
	opstest.Do(person, &admin.GC, admin.GCRequest{Auto: true})
	assert.NoDirExists(t, local)
}
