package checks

import (
	"cmp"
	"strings"

	"lodestar/internal/ops"
	"lodestar/internal/settings"
	"lodestar/internal/state"
)

// grant records a sign-off or an override for the work as it is. It lapses when the work changes.
func grant(c *ops.Call, target *Target, checks []settings.Check, req CheckRequest) error {
	if req.SignOff != "" && req.Override != "" {
		return ops.Refuse(ops.Usage, "--sign-off and --override exclude each other")
	}
	check, err := findCheck(checks, cmp.Or(req.SignOff, req.Override))
	if err != nil {
		return err
	}
	if req.SignOff != "" {
		err = canSignOff(c, check)
	} else {
		err = canOverride(check, req.Reason)
	}
	if err != nil {
		return err
	}
	by := state.Handle(c.ActorID())
	if req.SignOff != "" || by == "" {
		by, err = c.Workspace().SignerName(c.Ctx)
		if err != nil {
			return err
		}
	}
	ref := target.ref
	granted := state.Grant{Check: check.Name, Tree: target.own, By: cmp.Or(by, "a person"), Reason: req.Reason}
	return c.State.UpdatePlan(c.Ctx, ref.Plan, func(p *state.Plan) error {
		event := c.Event(ref.Task, "grant a check on %s", cmp.Or(ref.Task, p.ID))
		if req.SignOff != "" {
			event.Agent = c.Decider()
		}
		p.Describe(event)
		return p.PutGrant(ref.Task, granted)
	})
}

func findCheck(checks []settings.Check, name string) (settings.Check, error) {
	var names []string
	for _, check := range checks {
		if check.Name == name {
			return check, nil
		}
		names = append(names, check.Name)
	}
	return settings.Check{}, ops.UnknownName("check", name, names)
}

func canSignOff(c *ops.Call, check settings.Check) error {
	if !check.SignOff {
		return ops.Refuse(ops.InvalidInput, "check %s asks for no sign-off", check.Name)
	}
	if c.Env.Agent != "" || c.Env.Served {
		return ops.Refuse(ops.InvalidInput,
			"a sign-off is a person's, given on the command line without --agent or LODESTAR_AGENT")
	}
	return nil
}

func canOverride(check settings.Check, reason string) error {
	switch {
	case check.Severity != settings.Advisory:
		return ops.Refuse(ops.InvalidInput, "check %s is %s, and only an advisory check can be overridden",
			check.Name, check.Level())
	case check.SignOff:
		return ops.Refuse(ops.InvalidInput, "check %s is a person's sign-off, which an override cannot stand in for",
			check.Name)
	case strings.TrimSpace(reason) == "":
		return ops.Refuse(ops.InvalidInput, "overriding a check needs --reason")
	}
	return nil
}
