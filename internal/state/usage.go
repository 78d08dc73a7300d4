package state

import (
	"strings"

	"lodestar/internal/state/record"
)

const usageDir = "usage"

// Usage is what models' work has cost, as far as their hosts reported it.
type Usage struct {
	InputTokens  int64   `json:"input_tokens"`
	OutputTokens int64   `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd"`
}

// Add adds other to u. Costs are kept to the millionth of a dollar, and what is negative is ignored.
func (u *Usage) Add(other Usage) {
	u.InputTokens += max(0, other.InputTokens)
	u.OutputTokens += max(0, other.OutputTokens)
	u.CostUSD = float64(micro(u.CostUSD)+micro(other.CostUSD)) / 1e6
}

func micro(dollars float64) int64 { return int64(min(max(0, dollars), 1e9)*1e6 + 0.5) }

// counter is one clone's share of a sum. Only that clone writes it, so two clones' shares merge by union.
type counter struct {
	InputTokens  int64 `yaml:"input_tokens,omitempty"`
	OutputTokens int64 `yaml:"output_tokens,omitempty"`
	MicroUSD     int64 `yaml:"micro_usd,omitempty"`
	Retries      int   `yaml:"retries,omitempty"`
}

func (c counter) usage() Usage {
	return Usage{c.InputTokens, c.OutputTokens, float64(c.MicroUSD) / 1e6}
}

// Usage returns what a task has cost, or for the empty task the whole plan. With an error comes the sum of the shares
// that could be read.
func (p *Plan) Usage(task string) (Usage, error) {
	sum, err := p.spent(task)
	return sum.Usage, err
}

// spent adds up the clones' shares. Its attempts are only the retries.
func (p *Plan) spent(task string) (Effort, error) {
	dir := subjectDir(usageDir, task)
	entries, err := p.List(dir)
	if err != nil {
		return Effort{}, err
	}
	var sum Effort
	var firstErr error
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name, ".yaml") {
			continue
		}
		var share counter
		_, err := p.decode(dir+"/"+entry.Name, &share)
		if firstErr == nil {
			firstErr = err
		}
		sum.Usage.Add(share.usage())
		sum.Attempts += max(0, share.Retries)
	}
	return sum, firstErr
}

// AddUsage adds to what a task and its plan have cost, or for the empty task only the plan.
func (p *Plan) AddUsage(task string, spent Usage) error {
	return p.count(task, func(share *counter) {
		sum := share.usage()
		sum.Add(spent)
		share.InputTokens, share.OutputTokens, share.MicroUSD = sum.InputTokens, sum.OutputTokens, micro(sum.CostUSD)
	})
}

// AddRetry counts an attempt at a task that needed no new claim.
func (p *Plan) AddRetry(task string) error {
	return p.count(task, func(share *counter) { share.Retries++ })
}

// count changes this clone's share for a task and for its plan, or for the empty task only the plan.
func (p *Plan) count(task string, change func(*counter)) error {
	tag, err := p.store.CloneTag()
	if err != nil {
		return err
	}
	if task != "" {
		if err := p.count("", change); err != nil {
			return err
		}
	}
	var share counter
	var stored record.Record
	path := subjectDir(usageDir, task) + "/" + tag + ".yaml"
	if p.has(path) {
		stored, err = p.decode(path, &share)
		if err != nil {
			return err
		}
	}
	change(&share)
	return p.encode(path, &stored, &share)
}
