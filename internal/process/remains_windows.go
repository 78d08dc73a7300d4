package process

// End does nothing: a job that was released cannot be found again.
func (Remains) End() {}
