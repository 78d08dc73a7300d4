package state

import (
	"time"

	"lodestar/internal/judge"
)

const (
	verdictsDir = "verdicts"
	grantsDir   = "grants"
	passedDir   = "passed"
)

// Judgement is a verdict of the judge, as it is stored.
type Judgement struct {
	ID string `json:"id" yaml:"id"`
	// Occasion is done, verify, merge, check, or a flow's stage.
	Occasion      string    `json:"occasion" yaml:"occasion"`
	By            string    `json:"agent_id,omitempty" yaml:"by,omitempty"`
	At            time.Time `json:"at" yaml:"at"`
	judge.Verdict `yaml:",inline"`
}

// Judgements returns up to n of the latest verdicts on a task, or on the plan for the empty task, oldest first.
func (p *Plan) Judgements(task string, n int) ([]Judgement, error) {
	return journalOf[Judgement](p, verdictsDir, task).last(n)
}

// PutJudgement stores a verdict. If reusable, the checks that passed need not run again on the same tree. A
// failure withdraws an earlier pass.
func (p *Plan) PutJudgement(task string, j *Judgement, reusable bool) error {
	for _, result := range j.Results {
		switch {
		case result.Key == "":
		case result.Status != judge.Passed:
			p.tx.Delete(sharded(passedDir, result.Key))
		case reusable:
			p.tx.Put(sharded(passedDir, result.Key), nil)
		}
	}
	verdicts := journalOf[Judgement](p, verdictsDir, task)
	j.ID, j.At = verdicts.stamp(time.Time{})
	return verdicts.put(j.ID, j, nil)
}

// Passed reports whether a check with this key has passed in the plan.
func (p *Plan) Passed(key string) bool { return p.has(sharded(passedDir, key)) }

// Grant is a person's sign-off, or the override of an advisory check, for the work in one tree.
type Grant struct {
	ID     string    `yaml:"id"`
	Check  string    `yaml:"check"`
	Tree   string    `yaml:"tree"`
	By     string    `yaml:"by"`
	Reason string    `yaml:"reason,omitempty"`
	At     time.Time `yaml:"at"`
}

// Grants returns the grants on a task, or on the plan for the empty task.
func (p *Plan) Grants(task string) ([]Grant, error) {
	return journalOf[Grant](p, grantsDir, task).last(-1)
}

// PutGrant stores a grant.
func (p *Plan) PutGrant(task string, g Grant) error {
	grants := journalOf[Grant](p, grantsDir, task)
	g.ID, g.At = grants.stamp(time.Time{})
	return grants.put(g.ID, &g, nil)
}
