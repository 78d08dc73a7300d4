package plan

// Reopen takes up a plan that has ended, in the state that it had before. A merge that had begun is forgotten. The
// error is a *StateError.
func (p *Plan) Reopen(before State) error {
	if err := p.Require(Merged, Abandoned); err != nil {
		return err
	}
	life := &p.Life
	if life.State == Merged {
		life.PullRequest = nil // a forge never opens a merged one again
	}
	life.State = before
	if before == Merging {
		life.State = Implementing
	}
	life.Move = nil
	life.Commit = ""
	life.Epoch++
	return nil
}
