package state

import "lodestar/plan"

// PastProgress returns, newest first, the progress that each of these tasks had after each event of its own.
func (p *Plan) PastProgress(tasks map[string]bool) (map[string][]plan.Progress, error) {
	past := map[string][]plan.Progress{}
	for commit, err := range p.store.Git.Log(p.Commit(), "") {
		if err != nil {
			return nil, err
		}
		id := ParseEvent(commit.Message).Task
		if !tasks[id] {
			continue
		}
		t, err := p.store.open(p.ref, commit.Hash)
		if err != nil {
			return nil, err
		}
		var then plan.Task
		if _, err := t.decode(taskPath(id), &then); err != nil {
			return nil, err
		}
		if checkTask(&then, id) == nil { // a version that was damaged, and has been repaired since, says nothing
			past[id] = append(past[id], then.Progress)
		}
	}
	return past, nil
}
