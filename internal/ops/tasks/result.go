package tasks

import "lodestar/internal/ops"

// TaskDoneResult reports finishing or verifying a task.
type TaskDoneResult struct {
	TaskStatus
	// Unblocked lists the tasks that can now be claimed.
	Unblocked []string `json:"unblocked"`
	Commit    string   `json:"commit,omitempty"`
	// Landed is the commit that put the task's own branch on the plan's.
	Landed string `json:"landed,omitempty"`
	// Unchanged is true if the task changed no file.
	Unchanged bool `json:"unchanged,omitempty"`
	CommitReport
	Cleanup *ops.Cleanup `json:"cleanup,omitempty"`
	// Others describes the tasks after the first, where several were named.
	Others []TaskStatus `json:"others,omitempty"`
}

// CommitReport says what task done --commit took, and what it did not.
type CommitReport struct {
	Committed []string `json:"committed,omitzero"`
	LeftOut   []string `json:"left_out,omitzero"`
}
