package state

import (
	"lodestar/gitstore"
	"lodestar/plan"
)

// solutionsOf returns the solutions that a task has had in the history of tip, where its progress is now.
// The history is read only for a task that was reopened. Versions that cannot be read say nothing.
func (j *joiner) solutionsOf(task string, now *plan.Progress, tip gitstore.Hash) []plan.Solution {
	solutions := now.Solutions()
	if now.Epoch == 0 {
		return solutions
	}
	current, found := j.taskAt(task, tip)
	if !found {
		return solutions
	}
	for commit, err := range j.Git.Log(tip, "") {
		if err != nil {
			break
		}
		// An event without a task may have changed several.
		if changed := ParseEvent(commit.Message).Task; changed != task && changed != "" {
			continue
		}
		then, found := j.taskAt(task, commit.Hash)
		if found && then.UID == current.UID {
			solutions = append(solutions, then.Progress.Solutions()...)
		}
	}
	return solutions
}

func (j *joiner) taskAt(id string, commit gitstore.Hash) (task plan.Task, found bool) {
	t, err := j.open(j.ref, commit)
	if err != nil {
		return task, false
	}
	_, err = t.decode(taskPath(id), &task)
	return task, err == nil && checkTask(&task, id) == nil
}
