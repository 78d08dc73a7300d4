package review

import (
	"fmt"
	"slices"
	"strings"

	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/ops/report"
	"lodestar/internal/state"
	"lodestar/plan"
)

// Request says whose needs to go through.
type Request struct {
	Plan  string `json:"plan,omitempty" cli:"arg" jsonschema:"only this plan, or PLAN/TASK for one task"`
	Whole bool   `json:"whole,omitempty" jsonschema:"show the whole change also of work that was sent back before"`
	ops.Page
}

// Result is a page of what waits for a person.
type Result struct {
	Items  []Item `json:"items"`
	Total  int    `json:"total"`
	Cursor string `json:"cursor,omitempty"`
}

// Review lists what waits for a person, each with what they need to decide on it.
var Review = ops.Op[Request, Result]{Info: ops.Info{
	Name: "review", Effect: ops.Destroys, Summary: "Approve or send back finished work, and answer questions",
	Explain: `On a terminal it shows each task's goal, checks, the checklist items that were put off, summary and diff, and asks: approve, send back, skip or quit. It also takes answers to questions.
Work that was sent back before shows only what changed since. Without a terminal, or with --json, it lists the same with the commands, and changes nothing.`,
}, Func: runReview}

func runReview(c *ops.Call, req Request) (res Result, err error) {
	needs, err := waiting(c, req.Plan)
	if err != nil {
		return res, err
	}
	res.Total = len(needs)
	needs, res.Cursor, err = ops.CutPage(c, req.Page, needs, position)
	if err != nil {
		return res, err
	}
	for _, need := range needs {
		item, err := describe(c, need, req.Whole)
		if err != nil {
			return res, err
		}
		res.Items = append(res.Items, item)
	}
	res.Items = lists.OrEmpty(res.Items)
	return res, nil
}

// NextRequest is a Request with the keys of the needs that the person has been shown.
type NextRequest struct {
	Request
	Shown []string
}

// NextResult has the item to show, if there is one, and counts all that waits and what of it was not shown yet.
type NextResult struct {
	Item        *Item
	Total, Left int
}

// Next returns the first need that a walk has not shown, as things now stand. It is no command of its own.
var Next = ops.Op[NextRequest, NextResult]{Info: ops.Info{Name: "review", Effect: ops.Reads}, Func: runNext}

func runNext(c *ops.Call, req NextRequest) (res NextResult, err error) {
	needs, err := waiting(c, req.Plan)
	if err != nil {
		return res, err
	}
	res.Total = len(needs)
	needs = slices.DeleteFunc(needs, func(need ops.Need) bool { return slices.Contains(req.Shown, need.Key) })
	res.Left = len(needs)
	if len(needs) == 0 {
		return res, nil
	}
	item, err := describe(c, needs[0], req.Whole)
	res.Item = &item
	return res, err
}

// waiting returns the needs of a task, of a plan, or of all plans, sorted by position.
func waiting(c *ops.Call, subject string) (needs []ops.Need, err error) {
	if _, err := c.Open(); err != nil {
		return nil, err
	}
	if err := c.CatchUp(); err != nil {
		c.Warn("the list may be out of date: %v", err)
	}
	ref := ops.TaskRef{Plan: subject}
	if strings.Contains(subject, "/") {
		ref, err = c.Locate(subject)
		if err != nil {
			return nil, err
		}
		if err := c.ViewTask(ref, func(*state.Plan, *plan.Task) error { return nil }); err != nil {
			return nil, err
		}
	}
	needs, err = report.AllNeeds(c, ref.Plan)
	needs = slices.DeleteFunc(needs, func(need ops.Need) bool { return ref.Task != "" && need.TaskID != ref.Task })
	slices.SortFunc(needs, func(a, b ops.Need) int { return strings.Compare(position(a), position(b)) })
	return needs, err
}

// position sorts first what keeps a worker idle, then questions, then tasks, and then whole plans. Shorter ids go
// first, so that step-2 comes before step-10.
func position(need ops.Need) string {
	rank := 2
	switch {
	case need.Kind == ops.NeedPermission:
		rank = 0
	case need.Kind == ops.NeedAnswer:
		rank = 1
	case need.TaskID == "":
		rank = 3
	}
	return fmt.Sprintf("%d %s %03d %s %s", rank, need.Plan, len(need.TaskID), need.TaskID, need.Key)
}
