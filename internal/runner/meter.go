package runner

import (
	"path/filepath"

	"lodestar/internal/agentcmd"
	"lodestar/internal/ops"
)

// readMeter counts the usage that a host has written to a file, and has not printed.
func (o *output) readMeter() {
	meter, metered := o.reader.(agentcmd.Meter)
	if !metered {
		return
	}
	scratch := filepath.Dir(o.log.Name())
	o.Lock()
	spent := ops.Spending(meter.Unreported(scratch))
	o.spent.Add(spent)
	o.unstored.Add(spent)
	o.Unlock()
	if spent != (ops.Spending{}) {
		o.job.checkBudget(o.job.cost.add(spent))
	}
}
