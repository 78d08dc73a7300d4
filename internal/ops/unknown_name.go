package ops

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"lodestar/internal/state"
)

// NoSuchTask reports an unknown task, with the nearest id in the plan, or in any open plan if planID is empty.
func (c *Call) NoSuchTask(planID, id string) error {
	var known []string
	collect := func(p *state.Plan) error {
		known = append(known, NodeIDs(p.Nodes())...)
		return nil
	}
	if planID == "" {
		_ = c.EachOpenPlan(collect) // the suggestion is a courtesy
		return UnknownName("task", id, known).Try(c.Command("task.list"))
	}
	_ = c.State.ViewPlan(planID, collect)
	return UnknownName("task in plan "+planID+" called", id, known).Try(c.Command("task.list", "--plan", planID))
}

func (c *Call) noSuchPlan(id string) error {
	refs, _ := c.State.PlanRefs() // the suggestion is a courtesy
	known := make([]string, len(refs))
	for i, ref := range refs {
		known[i] = ref.ID
	}
	return UnknownName("plan", id, known).Try(c.Command("plan.list"))
}

// UnknownName reports an unknown name, with the nearest known one if that could be what was meant.
func UnknownName(kind, name string, known []string) *Error {
	best, least := "", max(2, len(name)/3)+1
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance < least {
			best, least = candidate, distance
		}
	}
	completes := func(candidate string) bool { return len(name) > 1 && strings.HasPrefix(candidate, name) }
	if i := slices.IndexFunc(known, completes); best == "" && i >= 0 {
		best = known[i]
	}
	if best == "" {
		return Refuse(NotFound, "no %s %q", kind, name)
	}
	return Refuse(NotFound, "no %s %q: the nearest is %q", kind, name, best).With(Details{Candidates: []string{best}})
}
