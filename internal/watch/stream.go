package watch

import (
	"context"
	"reflect"
	"slices"

	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
)

// Stream emits the overview, and again whenever it differs, until ctx ends or emit returns false. With a plan's id it
// leaves out what belongs to other plans.
func Stream(ctx context.Context, observer *report.Observer, planID string, emit func(report.Overview) bool) error {
	changes, stop, err := follow(ctx, observer)
	if err != nil {
		return err
	}
	defer stop()
	var last report.Overview
	for open := true; open; _, open = <-changes {
		o, err := observer.Overview(ctx)
		if err != nil {
			return err
		}
		if planID != "" {
			o.Plans = slices.DeleteFunc(o.Plans, func(p report.PlanRevision) bool { return p.ID != planID })
			o.Claims = slices.DeleteFunc(o.Claims, func(c report.ClaimProgress) bool { return c.Plan != planID })
			o.Flows = slices.DeleteFunc(o.Flows, func(f ops.FlowState) bool { return f.Plan != planID })
			o.Needs = slices.DeleteFunc(o.Needs, func(n ops.Need) bool { return n.Plan != planID })
		}
		last.Now = o.Now
		if !reflect.DeepEqual(o, last) && !emit(o) {
			break
		}
		last = o
	}
	return nil
}
