package admin

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lodestar/gitstore"
	"lodestar/internal/lists"
	"lodestar/internal/ops"
	"lodestar/internal/phrase"
	"lodestar/internal/state"
	"lodestar/internal/workspace"
	"lodestar/plan"
)

func (d *checkup) foreignLocks() (locks []string, err error) {
	prefixes := []string{state.RefPrefix, state.RemotesPrefix, state.KeepPrefix, workspace.BranchRefs + "lodestar/"}
	for _, prefix := range prefixes {
		found, err := d.State.Git.ForeignLocks(prefix)
		if err != nil {
			return nil, err
		}
		locks = append(locks, found...)
	}
	packed := filepath.Join(d.State.Git.CommonDir(), "packed-refs.lock")
	if _, err := os.Lstat(packed); err == nil {
		locks = append(locks, packed)
	}
	return lists.Unique(locks), nil
}

// checkRefs inspects every state ref. The settings come first, since the repair of a plan reads them.
func (d *checkup) checkRefs() error {
	refs, err := d.State.Git.Refs(state.RefPrefix)
	if err != nil {
		return err
	}
	names := []string{state.ConfigRef}
	folded := map[string]string{}
	for _, ref := range refs {
		if other, clash := folded[strings.ToLower(ref.Name)]; clash {
			d.report(Finding{
				Code: "damaged_ref", Severity: SeverityError, Ref: ref.Name,
				Message: ref.Name + " differs only by case from " + other,
				Remedy: "Some file systems take them for one ref. Keep one, " +
					"and move the other out of " + state.RefPrefix + " with git update-ref.",
			})
		}
		folded[strings.ToLower(ref.Name)] = ref.Name
		if ref.Name != state.ConfigRef {
			names = append(names, ref.Name)
		}
	}
	if tip, err := d.State.Tip(state.ConfigRef); tip == "" && err == nil {
		names = names[1:]
		d.report(Finding{
			Code: string(ops.NotInitialized), Severity: SeverityError, Ref: state.ConfigRef,
			Message: state.ErrNotInitialized.Error(), Remedy: "Set it up; any plans and agents that are here are kept.",
		}, d.Command("init"))
	}
	d.res.Refs = len(names)
	for _, name := range names {
		if err := d.Ctx.Err(); err != nil {
			return err
		}
		if err := d.checkRef(name); err != nil {
			return err
		}
	}
	return nil
}

func (d *checkup) checkRef(ref string) error {
	found, err := d.inspect(ref)
	if err != nil || len(found) == 0 {
		return err
	}
	if found[0].Code == string(ops.NewerFormat) {
		d.report(found[0])
		return nil
	}
	if !d.fix {
		for _, f := range found {
			d.report(f, d.Command("doctor", "--fix"))
		}
		return nil
	}
	event := d.Event("", "repair")
	recovery, recoverErr := d.State.Recover(d.Ctx, ref, func() error { return d.refetch(ref) }, event)
	if ops.HasCode(recoverErr, ops.ReadOnly, ops.Interrupted, ops.DiskFull) {
		return recoverErr
	}
	from, repairErr := d.State.Repair(d.Ctx, ref, event)
	if ops.HasCode(repairErr, ops.ReadOnly, ops.Interrupted, ops.DiskFull) {
		return repairErr
	}
	failure := cmp.Or(recoverErr, repairErr)
	left, err := d.inspect(ref)
	for _, f := range found {
		if !slices.ContainsFunc(left, func(l Finding) bool { return l.Code == f.Code && l.Path == f.Path }) {
			f.Fixed, f.Remedy = true, repaired(f, from)
			if len(recovery.Lost) > 0 && recoverErr == nil {
				f.Remedy = recovered(recovery)
			}
			d.report(f)
		}
	}
	for _, f := range left {
		f.Remedy = fmt.Sprintf("It could not be repaired: %v. Restore it from another clone, or mend it with git.",
			cmp.Or(failure, errors.New("history does not say what is right")))
		d.report(f)
	}
	return err
}

func repaired(f Finding, from map[string]gitstore.Hash) string {
	switch commit, touched := from[f.Path]; {
	case commit != "":
		return "Restored from " + phrase.Short(string(commit)) + "; later changes to it may be missing."
	case touched:
		return "Removed, as history has no sound version of it; the commit before the repair still has it."
	}
	return "Rebuilt from the tasks."
}

// inspect returns the findings for one ref, and an error only if reading failed for a reason other than damage.
func (d *checkup) inspect(ref string) (found []Finding, _ error) {
	tip, err := d.State.Tip(ref)
	var problems []error
	if err != nil {
		problems = []error{err}
	} else if tip != "" {
		problems = d.State.Inspect(ref, tip)
	}
	for _, problem := range problems {
		f := Finding{Severity: SeverityError, Ref: ref, Message: problem.Error()}
		index, badIndex := errors.AsType[*state.IndexError](problem)
		damage, damaged := errors.AsType[*state.DamagedError](problem)
		switch {
		case badIndex && index.Stale:
			f.Code, f.Severity, f.Remedy = "stale_index", SeverityWarning, "The next write stores it anew, and so does --fix."
		case badIndex:
			f.Code, f.Remedy = "wrong_index", "Lists and claims are misled until it is rebuilt from the tasks."
		case damaged && damage.Path != "":
			f.Code, f.Path, f.Remedy = "damaged_record", damage.Path, "Restore its last sound version by a new commit."
		case damaged:
			f.Code = "damaged_ref"
			f.Remedy = "Restore its last sound commit. " +
				"Do so before running git gc, which would remove commits that no ref names."
		case ops.IsError[*state.NewerError](problem):
			f.Code, f.Remedy = string(ops.NewerFormat), "Upgrade lodestar. This release neither reads nor changes that ref."
		default:
			return nil, problem
		}
		found = append(found, f)
	}
	if len(found) > 0 {
		return found, nil
	}
	return inspectHistory(d.Call, ref)
}

// checkPlans looks at the open plans that can be read. checkRefs has reported the others.
func (d *checkup) checkPlans() error {
	refs, err := d.State.PlanRefs()
	if err != nil {
		return err
	}
	for _, ref := range refs {
		if ref.Tip == "" {
			continue
		}
		err := d.State.ViewPlanAt(ref.ID, ref.Tip, func(p *state.Plan) error {
			if p.Life.State.Over() {
				return nil
			}
			d.checkLinks(p)
			if p.IsBacklog() {
				return d.checkMoves(p)
			}
			if p.Require(plan.Draft, plan.Validated) == nil {
				return nil
			}
			// Damage that keeps one of these from finishing must not hide what the other finds.
			movesErr := d.checkMoves(p)
			worktreesErr := d.checkWorktrees(p)
			return cmp.Or(movesErr, worktreesErr)
		})
		if err != nil && !ops.HasCode(err, ops.CorruptState, ops.NewerFormat, ops.NotInitialized, ops.NotFound) {
			return err
		}
	}
	return nil
}
