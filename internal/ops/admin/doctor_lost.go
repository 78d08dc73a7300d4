package admin

import (
	"fmt"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
)

// inspectHistory returns a finding if the history of a ref has lost objects.
func inspectHistory(c *ops.Call, ref string) ([]Finding, error) {
	lost, err := c.State.Lost(ref)
	if err != nil || len(lost) == 0 {
		return nil, err
	}
	return []Finding{{
		Code: "damaged_history", Severity: SeverityError, Ref: ref,
		Message: fmt.Sprintf("the history of %s has lost %s", ref, describeLost(lost)),
		Remedy:  "Recover it, or git can neither push nor pack it. Do so before running git gc.",
	}}, nil
}

// blameLost returns the damage that made a git fail, if some state has lost objects, and else that failure.
func blameLost(c *ops.Call, failure error) error {
	refs, err := c.State.Git.Refs(state.RefPrefix)
	if err != nil {
		return failure
	}
	for _, ref := range refs {
		if found, err := inspectHistory(c, ref.Name); err == nil && len(found) > 0 {
			return ops.Refuse(ops.CorruptState, "%s: %v", found[0].Message, failure)
		}
	}
	return failure
}

// refetch downloads a ref's history again, if there is a remote.
func (d *checkup) refetch(ref string) error {
	remote, err := d.NewRemote("", ops.UnattendedTimeout)
	if ops.HasCode(err, ops.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return remote.Refetch(d.Ctx, ref)
}

func describeLost(lost []gitstore.Lost) string {
	names := make([]string, len(lost))
	for i, l := range lost {
		names[i] = fmt.Sprintf("%s %s", l.Kind, phrase.Short(string(l.Hash)))
		if l.Path != "" {
			names[i] += fmt.Sprintf(" (%q)", l.Path)
		}
	}
	return phrase.Few(names)
}

// recovered says what was done about lost objects.
func recovered(r state.Recovery) string {
	if len(r.Gone) == 0 {
		return "Recovered " + describeLost(r.Lost) + "; nothing is missing."
	}
	text := "Nothing could supply " + describeLost(r.Gone) +
		", so history goes on without it; one change may be missing."
	if len(r.Rebuilt) > 0 {
		text += " " + strings.Join(r.Rebuilt, ", ") + " had no earlier version and was made anew, with defaults for" +
			" all that is not known: set those again."
	}
	return text
}
