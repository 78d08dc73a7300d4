package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"lodestar/plan"
)

func TestRenamingATaskRenamesOnlyItsOwnBranches(t *testing.T) {
	p := plan.Plan{ID: "auth"}
	for branch, want := range map[string]string{
		p.TaskBranch("step-1", 1):  p.TaskBranch("login", 1),
		p.TaskBranch("step-1", 2):  p.TaskBranch("login", 2),
		p.TaskBranch("step-10", 1): p.TaskBranch("step-10", 1),
		p.Branch():                 p.Branch(),
	} {
		assert.Equal(t, want, plan.RenamedTaskBranch(branch, "step-1", "login"))
	}
}
