package landings

import (
	"lodestar/internal/ops/checks"
	"lodestar/internal/settings"
	"lodestar/internal/state"
	"lodestar/merge"
)

// blame is the verdict on the first commit of a batch that failed, which spares its task from being judged again.
type blame struct {
	Candidate merge.Candidate `json:"candidate"`
	// Checks is the digest of the task's checks at verify.
	Checks    string          `json:"checks"`
	Judgement state.Judgement `json:"judgement"`
}

// blameFor returns nil without a verdict.
func (l *landing) blameFor(failure *state.Judgement) *blame {
	if failure == nil {
		return nil
	}
	return &blame{Candidate: l.candidate, Checks: l.verifyChecks, Judgement: *failure}
}

// refuseIfBlamed gives the holder the verdict that it had in an earlier batch, if that still holds: the commits below
// its own have landed, and neither its work nor its checks have changed.
func (b *batch) refuseIfBlamed() error {
	own, blamed := b.own, b.blamed
	b.blamed = nil
	if blamed == nil {
		return nil
	}
	source, err := own.Workspace().Tip(own.task.Progress.Branch)
	if err != nil {
		return err
	}
	digest, err := checks.Digest(own.Call, own.Ref, settings.AtVerify)
	if err != nil || source != blamed.Candidate.Source || digest != blamed.Checks {
		return err
	}
	target, err := own.Workspace().Tip(own.landsOn())
	if err != nil {
		return err
	}
	landedBelow, err := own.Workspace().IsAncestor(own.Ctx, blamed.Candidate.Old, target)
	if err != nil || !landedBelow {
		return err
	}
	own.candidate = blamed.Candidate
	return own.stacked().Refuse(blamed.Judgement)
}
